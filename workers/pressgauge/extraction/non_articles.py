"""Detection of pages that have HTTP status 200 but no article: error pages, captchas, notices and script shells."""

import re
from itertools import islice

from lxml.html import HtmlElement

from pressgauge.extraction.blocks import LINK_DENSITY_THRESHOLD, BoxKind, LayoutBox, PageLayout
from pressgauge.extraction.body import ArticleBody, compute_retained_mask, compute_weighted_length
from pressgauge.extraction.metadata import PageMetadata
from pressgauge.outcomes import OutcomeCode

_MAX_INTERSTITIAL_LENGTH = 1500
_MAX_PLACEHOLDER_LENGTH = 100
_MAX_NOTICE_LINKS = 3
_MAX_FORMS = 20
_FIELDS_XPATH = (
    ".//textarea | .//select | .//input[not(@type='hidden' or @type='submit' or @type='checkbox')]"
)
_MAX_SHELL_BLOCKS = 15
_MOUNT_IDS = frozenset(["app", "root", "__next", "__nuxt", "___gatsby"])  # where a framework renders the page
_CONSENT_NAME_PATTERN = re.compile(
    r"consent|gdpr|onetrust|didomi|cookie[-_]?(?:wall|banner|notice|bar|dialog|modal)"
)
_COOKIE_WORD_PATTERN = re.compile(r"cookie|куки|çerez|쿠키", re.IGNORECASE)  # a loanword in most languages
_TITLE_SEPARATOR_PATTERN = re.compile(r" [-|–—·/] |[:.!?…,] ?")
# This must match an entire part of the title, so that "Missing boy not found" stays an article.
_NOT_FOUND_TITLE_PATTERN = re.compile(
    r"(?:error |ошибка |fehler )?40[34](?: error| қате)?"
    r"|(?:error )?(?:404 )?(?:(?:the |this |that )?(?:page|article|content|file|post|story) )?"
    r"(?:(?:was |is )?not found|(?:cannot|can.t|could not|couldn.t) be found|does(?: not|n.t) exist)"
    r"|nothing found|(?:404 )?(?:такая |такой |запрашиваемая )?(?:страниц|стать|новост|материал|документ)\w* "
    r"(?:не найден\w?|не существует|удален\w?|нет)|ничего не найдено|(?:бет|парақ\w*) табылмады"
    r"|сторінку не знайдено|seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)"
    r"|página no encontrada|página não encontrada|pagina non trovata|sayfa bulunamadı"
    r"|페이지를 찾을 수 없습니다|ページが見つかりません|页面不存在|ไม่พบหน้า\w*"
)
_NOT_FOUND_TEXT_PATTERN = re.compile(
    r"(?:page|article) (?:that )?you(?:.re| are| were| have)? (?:looking for|requested)"
    r"|(?:can.t|cannot|couldn.t|could not) find (?:the|that|this) page|requested (?:page|url) (?:was|could) not"
    r"|(?:запрашиваем|запрошенн)\w+ (?:вами )?страниц|страница, которую вы|такой страницы (?:нет|не существует)"
    r"|^(?:page not found|страница не найдена|бет табылмады)"
)
_CAPTCHA_TITLE_PATTERN = re.compile(
    r"just a moment|attention required|access denied|(?:re|h)?captcha|security check|one more step|ddos-guard"
    r"|are you (?:a )?(?:robot|human)|(?:human|bot) verification|pardon our interruption|robot check"
    r"|вы не робот|проверка браузера|доступ (?:ограничен|запрещ[её]н)"
)
_CAPTCHA_TEXT_PATTERN = re.compile(
    r"(?:verify(?:ing)?|confirm|prove|make sure) (?:that )?you(?:.re| are) (?:a human|human|not a (?:ro)?bot)"
    r"|checking (?:your browser|if the site connection)|enable (?:javascript|js) and (?:cookies|disable)"
    r"|(?:complete|solve) the (?:captcha|security check)|unusual (?:traffic|activity) from your"
    r"|что (?:вы не робот|вы человек|запросы отправляли вы)|робот емес|dass sie (?:ein mensch|kein roboter)"
)
_COOKIE_TEXT_PATTERN = re.compile(
    r"(?:\bwe|our partners|(?:this|our) (?:web)?site) (?:also )?uses? [^.]{0,40}cookies|accept (?:all |our )?cookies"
    r"|we and our [^.]{0,20}partners|(?:мы используем|сайт использует) [^.]{0,20}(?:cookie|куки)"
    r"|\bwir [^.]{0,40}cookies|(?:utilisons|utilizamos|usamos) [^.]{0,20}cookies|cookie файлдарын"
)
_QUOTATION_PATTERN = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|„[^“”]*[“”]')


def detect_interstitial(title: str, text: str, *, has_date: bool) -> OutcomeCode | None:
    """Return NOT_FOUND_PAGE, CAPTCHA or CONSENT_PAGE if `title` and `text` are those of such a page, or else None.

    An article about such pages is not mistaken for one, because it is long, `has_date`, or quotes their wording.
    """
    if compute_weighted_length(text) > _MAX_INTERSTITIAL_LENGTH:
        return None
    first_part, *later_parts = [part.strip() for part in _TITLE_SEPARATOR_PATTERN.split(title.lower())]
    if _NOT_FOUND_TITLE_PATTERN.fullmatch(first_part) and not (has_date and any(later_parts)):
        return OutcomeCode.NOT_FOUND_PAGE
    if has_date:
        return None
    unquoted_text = _QUOTATION_PATTERN.sub("", f"{title}\n{text}".lower())
    has_captcha_title = _CAPTCHA_TITLE_PATTERN.fullmatch(first_part) and len(title) < 50
    if has_captcha_title or _CAPTCHA_TEXT_PATTERN.search(unquoted_text):
        return OutcomeCode.CAPTCHA
    if _NOT_FOUND_TEXT_PATTERN.search(unquoted_text) or any(
        len(part) > 9 and _NOT_FOUND_TITLE_PATTERN.fullmatch(part) for part in later_parts
    ):
        return OutcomeCode.NOT_FOUND_PAGE
    return OutcomeCode.CONSENT_PAGE if _COOKIE_TEXT_PATTERN.search(unquoted_text) else None


def count_choice_buttons(tree: HtmlElement) -> dict[HtmlElement, int]:
    """Return the number of buttons in each form of `tree` that has no field to fill in."""
    forms = (form for form in islice(tree.iter("form"), _MAX_FORMS) if not form.xpath(_FIELDS_XPATH))
    return {form: len(form.xpath(".//button | .//input[@type='submit']")) for form in forms}


def detect_notice(
    layout: PageLayout, body: ArticleBody, metadata: PageMetadata, button_counts: dict[HtmlElement, int]
) -> OutcomeCode | None:
    """Return CONSENT_PAGE or SITE_NOTICE if the structure around `body` is that of such a page, or else None.

    `button_counts` is the result of `count_choice_buttons`. The caller must have ruled out a page with a date or with
    `metadata` that declares an article.
    """
    path = body.blocks[0].box.get_path_to_root()
    # The classes of <html> and <body> may hold the state of a consent banner.
    names = _join_names([box for box in path if box.element.tag not in ("html", "body")])
    cookie_block_count = sum(bool(_COOKIE_WORD_PATTERN.search(block.text)) for block in body.blocks)
    is_about_cookies = 3 * cookie_block_count > len(body.blocks) > 2
    adjacent_button_count = sum(
        button_counts.get(box.element, 0) for box in layout.boxes if box.start <= body.end <= box.end
    )
    ends_with_choice = adjacent_button_count >= 2 and not any(box.element.tag == "article" for box in path)
    if _CONSENT_NAME_PATTERN.search(names) or ends_with_choice or (is_about_cookies and button_counts):
        return OutcomeCode.CONSENT_PAGE
    if body.length > _MAX_INTERSTITIAL_LENGTH:
        return None
    # A maintenance page replaces the site's template, so it has no menus.
    has_menus = (
        sum(block.link_density >= LINK_DENSITY_THRESHOLD for block in layout.blocks) > _MAX_NOTICE_LINKS
    )
    is_unindexed = "noindex" in metadata.meta_tags.get("robots", "").lower()
    is_temporary = is_unindexed or "maintenance" in _join_names(path)
    return OutcomeCode.SITE_NOTICE if is_temporary and not has_menus else None


def detect_template_text(body: ArticleBody) -> OutcomeCode | None:
    """Return a code if `body` is text of the site's template, found only because the page has no other prose.

    The code is CONSENT_PAGE for a consent dialog, and NO_TEXT for a footer, a menu or a loading message.
    """
    path = body.blocks[0].box.get_path_to_root()
    outer_boxes = [box for box in path if box.kind == BoxKind.NON_CONTENT and box.end >= body.end]
    names = _join_names(outer_boxes)
    if _CONSENT_NAME_PATTERN.search(names):
        return OutcomeCode.CONSENT_PAGE
    if body.length > _MAX_INTERSTITIAL_LENGTH:  # an unclosed tag may have put the article in a menu
        return None
    is_footer = "footer" in names or any(
        box.element.tag in ("footer", "nav") or box.element.get("role") == "contentinfo"
        for box in outer_boxes
    )
    is_one_line = body.length < _MAX_PLACEHOLDER_LENGTH
    is_placeholder = is_one_line and (
        body.blocks[0].text.startswith(("©", "Copyright ©"))
        or any(box.element.get("id") in _MOUNT_IDS and box.end - box.start == 1 for box in path)
    )
    return OutcomeCode.NO_TEXT if is_footer or is_placeholder else None


def is_script_shell(layout: PageLayout, scripts: list[HtmlElement]) -> bool:
    """Return whether a page has `scripts`, and a nearly empty `layout` with a box for their output."""
    if sum(compute_retained_mask(layout, lambda box: box.kind != BoxKind.PLAIN)) > _MAX_SHELL_BLOCKS:
        return False
    return any("json" not in script.get("type", "") for script in scripts) and (
        not layout.blocks
        or any(
            box.element.get("id") in _MOUNT_IDS
            or (
                box.start == box.end
                and (box.element.tag in ("div", "main", "article") or "-" in box.element.tag)
            )
            for box in layout.boxes
        )
    )


def _join_names(boxes: list[LayoutBox]) -> str:
    """Return the lowercase classes, ids and form actions of `boxes`."""
    return " ".join(box.element.get(name, "") for box in boxes for name in ("class", "id", "action")).lower()
