//! What an input is for, by what its control says and by where that stands in the page.

use url::{Position, Url};

use super::controls::{speaks_of_change, speaks_of_search};
use super::verbs::{button_commits, link_commits, names_change};
use super::words::{Phrases, Words};
use super::{Control, Form, Gesture, Input, Region};

/// Phrases that mark a control for reading, anywhere in its name.
static READING: Phrases = Phrases::new(
    "next page | previous page | prev page | first page | last page | go to page | goto page | jump to page | per page
    | page size | page number | load more | show more | view more | see more | read more | more results | load older
    | load newer | load earlier | load previous | load next | show older | show newer | show less | show all | view all
    | see all | show details | view details | show results | older posts | newer posts | older entries | sort | sorting
    | ascending | descending | order by | group by | filter | filters | refine | expand | collapse
    | nächste seite | vorherige seite | pro seite
    | mehr laden | mehr anzeigen | weitere laden | weitere anzeigen | sortier* | filtern | page suivante | page précédente
    | par page | voir plus | afficher plus | charger plus | trier | filtrer | filtres | página siguiente | página anterior
    | por página | cargar más | ver más | mostrar más | ordenar | filtrar | filtros | próxima página | carregar mais
    | ver mais | pagina successiva | carica altri | mostra altri | ordina per | filtra | volgende pagina | meer laden
    | sorteren | następna strona | pokaż więcej | sortuj | следующая страница | показать ещё | сортировка | фильтр*
    | 次のページ | 前のページ | もっと見る | さらに表示 | 並び替え | 並べ替え | 絞り込 | 下一页 | 上一页 | 加载更多 | 排序 | 筛选
    | 다음 페이지 | 더보기 | 더 보기 | 정렬 | 필터",
);
static SHOWS: Phrases = Phrases::new("show | load | view | see | display");
static MORE: Phrases = Phrases::new("more | replies | comments | results | entries | rows | items");
/// Names that a pager's controls share with a wizard's.
static TURNS: Phrases = Phrases::new(
    "next | previous | prev | first | last | older | newer | back | forward | more | page | weiter | zurück | nächste
    | vorherige | seite | suivant | suivante | précédent | siguiente | anterior | página | próximo | próxima | successivo
    | avanti | precedente | volgende | vorige | następna | dalej | далее | назад | 次へ | 前へ | 다음 | 이전",
);
/// Names that a search's button shares with many other buttons.
static GOES: Phrases = Phrases::new(
    "go | ok | submit | apply | show | view | display | details | refresh | reload | reset | clear | update | run | los
    | anwenden | anzeigen | aktualisieren | appliquer | afficher | actualiser | valider | aplicar | mostrar | ir | applica
    | vai | toepassen | применить | показать | 適用 | 表示 | 应用 | 적용",
);
/// Names of the buttons that send a filled form.
static PROCEEDS: Phrases = Phrases::new(
    "ok | yes | go | done | apply | next | continue | proceed | ja | weiter | übernehmen | oui | suivant | continuer | sí
    | aceptar | siguiente | continuar | sim | да | はい | 次へ | 是",
);
static DECLINES: Phrases = Phrases::new(
    "reject* | decline | deny | refuse | disagree | do not accept | dont accept | do not consent | no thanks | opt out
    | without accepting | necessary | essential | required only | only required | ablehnen | notwendig* | essenziell*
    | erforderlich* | refuser | sans accepter | nécessaires | rechazar | necesarias | recusar | rejeitar | rifiuta
    | necessari | weigeren | noodzakelijk* | odrzuć | avvisa | отклонить | 拒否 | 拒绝 | 거부",
);
static CONSENTS: Phrases = Phrases::new(
    "accept | save | confirm | submit | enable | disable | speichern | bestätigen | enregistrer | confirmer | valider
    | guardar | confirmar | salvar | salva | conferma | opslaan | bevestigen | zapisz | spara | сохранить | 保存 | 确认 | 저장",
);
static USER_NAME: Phrases = Phrases::new(
    "user | username | login | email | e mail | benutzer* | identifiant | usuario | usuário | логин | ユーザー | 用户名 | 아이디",
);
static COOKIES: Phrases = Phrases::new("cookie*");
static SWITCHES_ON: Phrases = Phrases::new("enabled | active | on");
/// An icon library's own name for an arrow is often all the name that a pager's button has.
static ARROWS: Phrases = Phrases::new("left | right | arrow | chevron | caret | navigate | ellipsis");
/// An icon that is called "remove" is a cross, which as often closes something.
static COMMITTING_ICONS: Phrases = Phrases::new("trash* | delete | bin | save | floppy");
static SELECTS_OR_SHOWS: Phrases = Phrases::new(
    "select* | deselect | unselect | row | choose | pick | compare | show | hide | only | include | exclude | in stock
    | remember | dark | anzeigen | nur | afficher | mostrar | auswähl* | sélection* | seleccion*
    | selecion* | selezion* | выбрать | 選択 | 选择 | 선택",
);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The input sets a search box. The request must hold what is searched for.
    Searches,
    /// The input pages, sorts, filters, scrolls, sends a search, or shows a tab or a section.
    Reads,
    /// The control has a name that controls for reading share with others, such as "Next" or "Apply".
    MayRead,
    DeclinesCookies,
    /// The input follows a link or goes through history.
    Navigates,
    /// The input sets a field other than a search box or filter.
    Edits,
    /// The input changes something at once, as "Delete" and "Save" do.
    Commits,
    #[default]
    Unknown,
}

impl Control {
    fn names(&self) -> impl Iterator<Item = &str> {
        [self.name.as_str(), &self.text].into_iter().filter(|name| !name.is_empty())
    }

    fn is_named(&self, test: impl Fn(&Words) -> bool) -> bool {
        self.names().any(|name| test(&Words::of(name)))
    }

    fn is_choice(&self) -> bool {
        matches!(self.role.as_str(), "checkbox" | "radio" | "switch" | "option" | "menuitemcheckbox" | "menuitemradio")
    }

    /// Whether the control's name has no words, like an arrow or a page number.
    fn is_wordless(&self) -> bool {
        self.names().all(|name| !name.contains(char::is_alphabetic))
    }

    fn commits(&self) -> bool {
        let has_emoji = self.is_wordless() && self.names().any(|name| name.contains(['🗑', '💾']));
        if has_emoji || Words::of(&self.icon).has(&COMMITTING_ICONS) || button_commits(&self.handler) {
            // A menu link with a bin icon only lists the bin's contents.
            let leads_to_list =
                self.region != Region::Row && self.href.as_ref().is_some_and(|url| url.query().is_none());
            return !matches!(self.region, Region::Filter | Region::Facets) && !self.in_search && !leads_to_list;
        }
        match self.href.as_ref().filter(|_| self.leads_away) {
            Some(url) => self.names().any(|name| link_commits(name, url, self.region == Region::Row)),
            None => self.names().any(button_commits),
        }
    }

    /// Whether this is a field or a choice that only narrows or orders what is shown.
    fn filters(&self) -> bool {
        let is_named = self.names().chain([self.hints.as_str(), &self.group]).any(name_reads);
        let is_placed = matches!(self.region, Region::Pager | Region::Filter) || self.in_search;
        let is_setting = self.is_named(|name| name.is(&SWITCHES_ON)) || self.names().any(button_commits);
        !self.takes_prose() && !is_setting && (is_named || is_placed)
    }

    /// Whether the control opens a list of filters, orders or page sizes.
    pub(super) fn offers_filters(&self) -> bool {
        let is_named = self.names().chain([self.hints.as_str(), &self.group]).any(|name| Words::of(name).has(&READING));
        let opens_list = self.role == "combobox" || self.expands;
        opens_list && (is_named || matches!(self.region, Region::Pager | Region::Filter)) && !self.changes()
    }

    pub(super) fn takes_prose(&self) -> bool {
        matches!(self.field.as_str(), "textarea" | "editable" | "file") && !self.is_search_box()
    }

    /// Whether the control is one of the fields that a "Search" or "Filter" button sends.
    pub(super) fn is_criterion(&self) -> bool {
        let is_sent_by_search = name_reads(&self.next_button) && names_search(&self.next_button);
        !self.takes_prose() && !self.takes_credential() && (is_sent_by_search || self.is_in_query(&self.next_button))
    }

    /// Whether the control is in a GET form whose `button` has a neutral name, such as "Go".
    fn is_in_query(&self, button: &str) -> bool {
        self.in_get_form && Words::of(button).is(&GOES) && !button_commits(button)
    }

    /// Whether setting the control may save at once: it has no submit button to wait for, and nothing shows that it
    /// changes only the view.
    fn saves_as_set(&self) -> bool {
        let is_in_table = matches!(self.region, Region::Row | Region::Header);
        let is_of_view = self.is_named(|name| name.has(&SELECTS_OR_SHOWS)) || (is_in_table && self.is_wordless());
        let has_no_button = !self.in_form || self.next_button.is_empty();
        match self.role.as_str() {
            "switch" => true,
            "checkbox" | "radio" => (is_in_table || has_no_button) && !is_of_view,
            _ if self.region == Region::Row && self.field == "select" => true,
            // Typing into a combobox only narrows its list.
            "combobox" if self.field != "select" => {
                self.region == Region::Row && !self.field.is_empty() && !self.in_form
            }
            role => {
                has_no_button && !self.offers_all && (role == "option" || role == "slider" || !self.field.is_empty())
            }
        }
    }

    /// Whether the field takes a user name.
    fn takes_user_name(&self) -> bool {
        self.names().chain([self.hints.as_str(), &self.autocomplete]).any(|name| Words::of(name).has(&USER_NAME))
    }
}

/// Whether a dialog asks about a change, as in "Are you sure that you want to archive this order?".
pub(super) fn asks_to_change(question: &str) -> bool {
    static WARNS: Phrases = Phrases::new("undone | permanently | irreversible | wirklich");
    static OF_LEAVING: Phrases = Phrases::new("unsaved | leave this page | leave the page");
    let words = Words::of(question);
    (speaks_of_change(question) || names_change(&words, false) || words.has(&WARNS)) && !words.has(&OF_LEAVING)
}

fn names_search(name: &str) -> bool {
    static FILTERS: Phrases = Phrases::new("filtr* | filter* | refine | results | фильтр* | 絞り込 | 筛选 | 필터");
    speaks_of_search(name) || Words::of(name).has(&FILTERS)
}

fn name_reads(name: &str) -> bool {
    let words = Words::of(name);
    let shows_more = words.after(&SHOWS).is_some_and(|rest| rest.has(&MORE));
    let is_page =
        words.after(&TURNS).is_some_and(|rest| rest.iter().next().is_some_and(|word| word.parse::<u32>().is_ok()));
    // "Remove filter" and "Update results" change only the view.
    let changes =
        button_commits(name) || (speaks_of_change(name) && !matches!(words.iter().next(), Some("remove" | "update")));
    (words.has(&READING) || speaks_of_search(name) || shows_more || is_page) && !changes && words.iter().count() <= 12
}

impl Input {
    pub fn purpose(&self) -> Purpose {
        let control = &self.control;
        if let Some(form) = self.sent_form() {
            return self.purpose_of_form(form);
        }
        match self.gesture {
            Gesture::Pass => Purpose::Unknown,
            Gesture::Lift | Gesture::Drop if !control.filters() => Purpose::Edits,
            _ if control.is_search_box() => Purpose::Searches,
            Gesture::Click if !control.field.is_empty() && !control.filters() => Purpose::Unknown,
            _ if !control.field.is_empty() || control.is_choice() || control.role == "slider" => match () {
                () if control.filters() => Purpose::Reads,
                () if control.field.is_empty() && control.role != "option" && control.commits() => Purpose::Commits,
                () if control.region == Region::Facets && !control.takes_prose() => Purpose::MayRead,
                () => Purpose::Edits,
            },
            _ if self.presses() => self.purpose_of_press(),
            _ => Purpose::Unknown,
        }
    }

    fn purpose_of_press(&self) -> Purpose {
        let control = &self.control;
        let is_about_cookies = control.region == Region::Consent || control.is_named(|name| name.has(&COOKIES));
        let turns = control.is_named(|name| name.after(&TURNS).is_some() && name.iter().count() <= 3);
        let goes = control.is_named(|name| name.after(&GOES).is_some());
        let is_arrow = control.is_wordless() || control.is_named(|name| name.has(&ARROWS));
        let records_consent = control.region == Region::Consent && control.is_named(|name| name.has(&CONSENTS));
        let is_harmless = !control.changes();
        let is_reading_place = match control.region {
            Region::Pager => turns || goes || is_arrow || control.role == "combobox",
            Region::Header | Region::Filter | Region::Tabs => true,
            _ => control.expands || (control.in_search && (goes || control.is_wordless())),
        };
        let is_number = control.is_wordless() && control.names().next().is_some();
        match () {
            () if is_about_cookies && control.is_named(|name| name.has(&DECLINES)) => Purpose::DeclinesCookies,
            () if control.role == "tab" || control.region == Region::SortHeader => Purpose::Reads,
            () if control.commits() && !records_consent => Purpose::Commits,
            () if control.region == Region::Confirmation && control.is_named(|name| name.is(&PROCEEDS)) => {
                if asks_to_change(&control.group) {
                    Purpose::Commits
                } else {
                    Purpose::Unknown
                }
            }
            () if control.names().any(name_reads) || (is_reading_place && is_harmless) => Purpose::Reads,
            () if is_harmless
                && matches!(control.role.as_str(), "menuitem" | "combobox")
                && name_reads(&control.group) =>
            {
                Purpose::Reads
            }
            () if self.leads_to_page() || control.role == "treeitem" => Purpose::Navigates,
            () if is_harmless && (turns || goes || is_number || control.region == Region::Facets) => Purpose::MayRead,
            () => Purpose::Unknown,
        }
    }

    /// Whether the input follows a link to another page or view, and not to a place in this one.
    fn leads_to_page(&self) -> bool {
        let is_anchor = |url: &Url| {
            let is_route = url.fragment().is_none_or(|fragment| fragment.starts_with(['/', '!']));
            !is_route && url[..Position::AfterQuery] == self.url[..Position::AfterQuery]
        };
        self.control.leads_away && !self.control.href.as_ref().is_some_and(is_anchor)
    }

    /// A form is judged by the button that sends it, which for Enter is its first.
    fn purpose_of_form(&self, form: &Form) -> Purpose {
        let control = &self.control;
        let button = if control.submits { &control.name } else { &form.button };
        let takes_more = |field: &Control| field.takes_prose() || field.takes_credential() || field.takes_payment();
        let is_plain = !form.fields.iter().any(|field| takes_more(field) && !field.is_search_box());
        let only_searches = !form.fields.is_empty() && form.fields.iter().all(Control::is_search_box);
        let is_placed = control.in_search || control.region == Region::Filter || control.is_in_query(button);
        let is_search = is_placed || control.is_search_box() || only_searches;
        let is_neutral = Words::of(button).is(&GOES) || !button.contains(char::is_alphabetic);
        if is_search && is_neutral && *button == form.button && is_plain {
            return Purpose::Reads;
        }
        let named = Control { name: button.clone(), ..Control::default() };
        let pressed = Self { control: if control.submits { control.clone() } else { named }, ..self.clone() };
        let has_entries = form.fields.iter().any(|field| !field.is_search_box() && !field.filters());
        match pressed.purpose_of_press() {
            Purpose::Reads if speaks_of_search(button) && !is_plain => Purpose::Unknown,
            // A survey's "Next page" sends its answers.
            Purpose::Reads if has_entries && Words::of(button).has(&TURNS) => Purpose::MayRead,
            Purpose::Unknown if has_entries && speaks_of_change(button) => Purpose::Commits,
            Purpose::Commits if Words::of(button).is(&GOES) && !speaks_of_change(button) => Purpose::Unknown,
            purpose => purpose,
        }
    }

    /// Whether a message that this input sends over a WebSocket would change something, as far as the control tells.
    pub(super) fn commits_unseen(&self) -> bool {
        let control = &self.control;
        let is_entered = self.gesture == Gesture::Enter && !control.field.is_empty() && control.role != "combobox";
        let signs_in = control.holds_secret || control.form.as_ref().is_some_and(Form::holds_secret);
        let proceeds = control.changes() || control.is_named(|name| name.is(&PROCEEDS));
        match self.purpose() {
            Purpose::Commits => !signs_in,
            Purpose::Edits => {
                let picks_filter = self.after_filter_list && control.role == "option";
                let begins_sign_in = self.among_secrets && control.takes_user_name() && control.region != Region::Row;
                let takes_effect = is_entered || (control.saves_as_set() && !picks_filter && !begins_sign_in);
                takes_effect && !signs_in && !self.only_secrets && !control.is_criterion()
            }
            // A key begins to edit a grid's cell, and the edit is saved when the focus leaves.
            Purpose::Unknown if control.role == "gridcell" && matches!(self.gesture, Gesture::Key | Gesture::Paste) => {
                true
            }
            Purpose::Unknown | Purpose::MayRead if self.sent_form().is_some() => !signs_in && self.after_edit,
            Purpose::Unknown | Purpose::MayRead => self.after_edit && self.presses() && proceeds,
            _ => false,
        }
    }
}
