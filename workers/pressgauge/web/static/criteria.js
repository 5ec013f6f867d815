// Updates a class's weights whenever a comparison changes. The server computes them, with the same code as on saving.
const comparisonsForm = document.getElementById("comparisons");
let abortController;

if (comparisonsForm) {
  const showWeightsButton = document.getElementById("show-weights");
  showWeightsButton.hidden = true;
  comparisonsForm.addEventListener("change", async () => {
    abortController?.abort();
    abortController = new AbortController();
    const weightsSection = document.getElementById("weights");
    try {
      const query = new URLSearchParams(new FormData(comparisonsForm));
      const response = await fetch(`${location.pathname}?${query}`, { signal: abortController.signal });
      if (!response.ok) throw new Error(response.statusText);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      weightsSection.replaceChildren(...page.getElementById("weights").childNodes);
    } catch (error) {
      if (error.name === "AbortError") return;
      weightsSection.textContent = "The weights could not be updated. Press “Show the weights” to see why.";
      showWeightsButton.hidden = false;
    }
  });
}
