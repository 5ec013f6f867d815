// Runs the rating and label queues: one key press answers a card and shows the next one immediately.
// Answers are posted in the background, and stay in localStorage, even across a reload, until the server confirms them.
const RETRY_DELAY_MS = 5000;
const REQUEST_TIMEOUT_MS = 30000;

// Return the outbox of `userName`'s unsaved answers, which it posts to `url`.
// It holds only the latest answer for each item, so an answer cannot arrive after its undo. The answer "" deletes.
// `onStatusChange` receives the number of unsaved answers and the last error message.
function createOutbox(url, userName, onStatusChange) {
  const storagePrefix = `pressgauge ${JSON.stringify([url, userName])} `;
  const unsavedAnswers = new Map();
  let isSending = false;
  let errorMessage = "";
  let retryTimer;

  function withStorage(callback) {
    try { callback(localStorage); } catch { /* Storage is disabled or full; the beforeunload prompt still warns. */ }
  }

  function removeAnswer(key) {
    unsavedAnswers.delete(key);
    withStorage((storage) => storage.removeItem(storagePrefix + key));
  }

  // Return an error message, or "" on success.
  async function postAnswer(key, answer) {
    const [scoreName, itemKey] = JSON.parse(key);
    try {
      const response = await fetch(url, {
        method: "POST",
        body: new URLSearchParams({ name: scoreName, item: itemKey, answer }),
        headers: { Prefer: "return=minimal" },
        keepalive: true,
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      if (response.status === 204) return "";
      const errorPage = new DOMParser().parseFromString(await response.text(), "text/html");
      return errorPage.querySelector("main p:not(.notice)")?.textContent ?? `The server answered ${response.status}.`;
    } catch {
      return "The server cannot be reached.";
    }
  }

  async function sendAnswers() {
    onStatusChange(unsavedAnswers.size, errorMessage);
    if (isSending) return;
    isSending = true;
    clearTimeout(retryTimer);
    let attemptErrorMessage = "";
    // A Map's iterator also visits entries that are added during the loop. A rejected answer does not block the rest.
    for (const [key, answer] of unsavedAnswers) {
      const postErrorMessage = await postAnswer(key, answer);
      if (postErrorMessage) errorMessage = attemptErrorMessage = postErrorMessage;
      else if (unsavedAnswers.get(key) === answer) removeAnswer(key);
      onStatusChange(unsavedAnswers.size, errorMessage);
    }
    isSending = false;
    errorMessage = attemptErrorMessage;
    onStatusChange(unsavedAnswers.size, errorMessage);
    if (unsavedAnswers.size) retryTimer = setTimeout(sendAnswers, errorMessage ? RETRY_DELAY_MS : 0);
  }

  withStorage((storage) => {
    for (const [key, answer] of Object.entries(storage)) {
      if (key.startsWith(storagePrefix)) unsavedAnswers.set(key.slice(storagePrefix.length), answer);
    }
  });
  addEventListener("beforeunload", (event) => unsavedAnswers.size && event.preventDefault());
  return {
    sendAnswers,
    getAnswer: (scoreName, itemKey) => unsavedAnswers.get(JSON.stringify([scoreName, itemKey])),
    setAnswer(scoreName, itemKey, answer) {
      const key = JSON.stringify([scoreName, itemKey]);
      unsavedAnswers.set(key, answer);
      withStorage((storage) => storage.setItem(storagePrefix + key, answer));
      sendAnswers();
    },
    discardAnswers() {
      [...unsavedAnswers.keys()].forEach(removeAnswer);
      location.reload();
    },
  };
}

function getElement(id) {
  return document.getElementById(id);
}

function showSaveStatus(unsavedCount, errorMessage) {
  const warning = getElement("unsaved");
  const textsByTag = {
    strong: `${unsavedCount} ${unsavedCount === 1 ? "answer is" : "answers are"} not saved yet.`,
    span: `${errorMessage} They are kept in this browser and sent again, so you can go on.`,
  };
  warning.hidden = !(unsavedCount && errorMessage);
  for (const [tag, text] of Object.entries(textsByTag)) {
    if (warning.querySelector(tag).textContent !== text) warning.querySelector(tag).textContent = text;
  }
  getElement("saving").textContent = unsavedCount ? "Saving…" : "All saved";
  getElement("apply").disabled = unsavedCount > 0;
}

// Handle the buttons and keyboard shortcuts of the queue's `form` without page loads.
function initializeQueue(form) {
  const scoreName = form.elements.name.value;
  const progressBar = form.querySelector("progress");
  const outbox = createOutbox(new URL(form.action).pathname, form.dataset.user, showSaveStatus);
  const allCards = [...form.querySelectorAll("[data-item]")];
  const pendingCards = allCards.filter((card) => !outbox.getAnswer(scoreName, card.dataset.item));
  const initialAnsweredCount = progressBar.value + allCards.length - pendingCards.length;
  const answers = []; // one for each card before the current one; "" for a skipped card

  function showCurrentCard(statusMessage) {
    const currentCard = pendingCards[answers.length];
    for (const card of allCards) card.hidden = card !== currentCard;
    getElement("end").hidden = Boolean(currentCard);
    form.querySelector("fieldset").hidden = getElement("skip").hidden = !currentCard;
    getElement("undo").disabled = !answers.length;
    getElement("done").textContent = progressBar.value = initialAnsweredCount + answers.filter(Boolean).length;
    getElement("said").textContent = statusMessage;
    if (getElement("skipped") && answers.includes("")) getElement("skipped").hidden = false;
  }

  function answerCurrentCard(answer, caption) {
    const card = pendingCards[answers.length];
    if (!card) return;
    if (answer) outbox.setAnswer(scoreName, card.dataset.item, answer);
    answers.push(answer);
    showCurrentCard(`${caption}: ${card.querySelector("h2").textContent}`);
    const { top, bottom } = form.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) form.scrollIntoView();
  }

  function undoLastAnswer() {
    const answer = answers.pop();
    if (answer) outbox.setAnswer(scoreName, pendingCards[answers.length].dataset.item, "");
    showCurrentCard(answer ? "Taken back" : "");
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter === getElement("undo")) undoLastAnswer();
    else answerCurrentCard(event.submitter.value, event.submitter.firstChild.textContent.trim());
  });
  getElement("skip").addEventListener("click", (event) => {
    event.preventDefault();
    answerCurrentCard("", "Skipped");
  });
  getElement("retry").addEventListener("click", outbox.sendAnswers);
  getElement("discard").addEventListener("click", () => {
    if (confirm("Discard the answers that are not saved?")) outbox.discardAnswers();
  });
  addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input")) return;
    // On a non-Latin keyboard layout, such as Russian, use the physical key.
    const shortcut = /^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.match(/^(?:Key|Digit)(.)$/)?.[1];
    const control = shortcut && form.querySelector(`[aria-keyshortcuts="${shortcut}"]`);
    if (!control) return;
    event.preventDefault();
    control.click();
  });
  showCurrentCard("");
  outbox.sendAnswers();
}

// `data-looking` marks a read-only queue, for a user without the rater role.
const queueForm = document.querySelector("#queue:not([data-looking])");
if (queueForm) initializeQueue(queueForm);
