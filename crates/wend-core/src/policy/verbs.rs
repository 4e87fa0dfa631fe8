//! The verbs by which controls, addresses and operations say that they change something.

use url::Url;

use super::words::{Phrases, Words};

/// A control whose name begins with one of these verbs makes its change at once. "Add" and "Edit" only lead to a form.
static COMMITS: Phrases = Phrases::new(
    "delete | remove | destroy | erase | purge | wipe | trash | discard | move to trash | move to bin | empty trash
    | approve | unapprove | reject | decline | deny | publish | unpublish | subscribe | unsubscribe | save | update | send
    | resend | mark as | mark all | mark paid | mark done | mark read | mark unread | mark complete | mark shipped
    | activate | deactivate | reactivate | enable | disable | restore | revoke | suspend | unsuspend | ban | unban
    | unblock | unlock | unarchive | reopen | uninstall | terminate | unfollow | unassign | upvote | downvote | regenerate
    | add to cart | add to basket | add to bag | add to wishlist | add to favorites | add to favourites | set as
    | set active | set inactive | set online | set offline | set default | make active | make inactive | make public
    | make private | make default | make primary | make admin
    | yes delete | yes remove | yes cancel | permanently delete | apply changes
    | löschen | entfernen | speichern | genehmigen | freigeben | ablehnen | stornieren | senden | absenden | archivieren
    | aktivieren | deaktivieren | veröffentlichen | supprimer | retirer | enregistrer | approuver | rejeter | envoyer
    | publier | archiver | activer | désactiver | eliminar | borrar | guardar | aprobar | rechazar | enviar | publicar
    | archivar | activar | desactivar | excluir | apagar | remover | salvar | aprovar | elimina | rimuovi | salva | approva
    | invia | verwijderen | opslaan | goedkeuren | verzenden | usuń | zapisz | zatwierdź | wyślij | ta bort | spara | sil
    | kaydet | удалить | сохранить | одобрить | отправить | حذف | حفظ | 削除 | 保存 | 承認 | 送信 | 删除 | 刪除 | 批准 | 삭제
    | 저장 | 승인",
);
/// German, Dutch, Turkish, Japanese and Korean put the verb last.
static COMMITS_LAST: Phrases = Phrases::new(
    "löschen | entfernen | speichern | genehmigen | freigeben | ablehnen | stornieren | senden | archivieren | markieren
    | deaktivieren | aktivieren | verwijderen | opslaan | goedkeuren | sil | kaydet | 削除 | 削除する | 保存 | 保存する | 承認する
    | 삭제 | 저장",
);
/// These verbs commit on a button, and are as often nouns or the names of pages on a link.
static MAY_COMMIT: Phrases = Phrases::new(
    "archive | confirm | accept | submit | pay | refund | void | ship | fulfil | fulfill | merge | duplicate | clone
    | assign | claim | book | reserve | transfer | invite | post | like | unlike | follow | star | unstar | favorite
    | favourite | vote | pin | unpin | flag | block | lock | resolve | complete | finish | finalize | deploy | restart
    | reboot | install | upgrade | renew | retry | execute | escalate | promote | demote | verify | acknowledge | snooze
    | drop | truncate | kill | check in | move up | move down | bestätigen | confirmer | valider | confirmar | conferma
    | bevestigen | подтвердить | 確定 | 确认 | 提交",
);
/// These verbs commit only with an object, as in "Close issue".
static COMMITS_WITH_OBJECT: Phrases =
    Phrases::new("cancel | close | clear | reset | stop | start | run | leave | join | end | turn on | turn off");
/// Objects of a verb that are parts of the page, not records.
static OF_THE_VIEW: Phrases = Phrases::new(
    "filter* | search* | sort* | selection | view | results | list | table | chart | preview | menu | dialog | modal
    | panel | sidebar | drawer | window | tab | popup | banner | navigation | details | zoom | tour | edit | editing
    | report | dark mode | full screen | fullscreen | as pdf | as csv | as image | 検索 | 絞り込み | 筛选",
);
static STORES: Phrases = Phrases::new("save | delete | publish | send | speichern | enregistrer | guardar | 保存");
/// A name with one of these words talks of a change, or opens a form for it.
static TALKS: Phrases = Phrases::new(
    "how | why | what | when | about | help | learn | explained | guide | faq | policy | history | log | logs | settings
    | a | an | us | feedback | wie | comment | cómo | como | 方法 | について | 如何",
);
static WHICH: Phrases =
    Phrases::new("this | the | my | your | all | selected | now | permanently | forever | and | as | no | nr | id");

/// Words that mean a change in a request, whatever stands beside them.
static CHANGES: Phrases = Phrases::new(
    "delete | del | remove | destroy | erase | purge | wipe | unlink | save | autosave | create | insert | upsert | update
    | patch | modify | rename | approve | unapprove | reject | publish | unpublish | unsubscribe | activate | deactivate
    | enable | disable | restore | revoke | suspend | mutate | mutation | upload | reorder | mark | löschen | speichern
    | supprimer | enregistrer | eliminar | guardar | excluir | salvar | elimina | salva",
);
/// These words may be nouns, as in `/transfer/list`, or change only the view, as in `setPage`.
static MAY_CHANGE: Phrases = Phrases::new(
    "add | edit | set | put | post | write | store | send | submit | replace | move | drop | trash | archive | cancel
    | confirm | accept | close | complete | assign | merge | transfer | invite | subscribe | checkout | pay | buy | refund
    | toggle | like | vote | follow | star | import | reset | register | commit",
);
/// An address with one of these verbs beside a record's number acts on the record.
static ACTS: Phrases = Phrases::new(
    "delete | del | remove | destroy | purge | trash | approve | unapprove | reject | publish | unpublish | unsubscribe
    | activate | deactivate | enable | disable | restore | revoke | suspend | cancel | toggle | mark | add to cart | set flag
    | setflag | set status | setstatus | change status | changestatus | update status | updatestatus | set active
    | setactive | set inactive | set default | setdefault",
);
static DISPATCHES: Phrases =
    Phrases::new("action | act | do | op | oper | operation | cmd | command | task | mode | method | a");

/// How surely a name says that its control changes something at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Claim {
    /// Each variant holds the number of words that name the verb's object.
    Commits(usize),
    MayCommit(usize),
}

fn claim(name: &str) -> Option<Claim> {
    let words = Words::of(name);
    let count = |rest: &Words| {
        let is_object = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit()) && !Words::of(word).is(&WHICH);
        rest.iter().filter(is_object).count()
    };
    let of_record = |rest: &Words| !rest.has(&OF_THE_VIEW) || words.has(&STORES);
    if name.contains(['?', '？', '%']) || name.contains("()") || words.iter().count() > 12 {
        return None;
    }
    if let Some(rest) = words.after(&COMMITS).or_else(|| words.before(&COMMITS_LAST)) {
        return of_record(&rest).then(|| Claim::Commits(count(&rest)));
    }
    let with_object = || words.after(&COMMITS_WITH_OBJECT).filter(|rest| count(rest) > 0);
    words.after(&MAY_COMMIT).or_else(with_object).filter(of_record).map(|rest| Claim::MayCommit(count(&rest)))
}

/// Whether a button of this name changes something at once.
pub(super) fn button_commits(name: &str) -> bool {
    let talks = || Words::of(name).has(&TALKS) && !Words::of(name).has(&STORES);
    claim(name).is_some() && !talks()
}

/// Whether a link of this name, which leads to `url`, changes something at once. Most links that begin with such a verb
/// are the titles of articles and tickets, so the address must not speak against it.
pub(super) fn link_commits(name: &str, url: &Url, is_in_row: bool) -> bool {
    static READING_MATTER: Phrases = Phrases::new(
        "doc | docs | help | wiki | blog | guide | guides | manual | reference | faq | html | htm | md | pdf",
    );
    let Some(claim) = claim(name) else { return false };
    let path = Words::of(url.path());
    let has_query = url.query().is_some_and(|query| !query.is_empty());
    let segments: Vec<_> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let verb = Words::of(name).iter().next().unwrap_or_default().to_owned();
    let acts_on_record = segments.iter().any(|segment| is_id(segment))
        && segments.iter().any(|segment| Words::of(segment).into_text().trim() == verb);
    let names_record = segments.last().is_some_and(|last| is_id(last)) && !has_query;
    let is_article = !has_query && (path.has(&READING_MATTER) || verb == "subscribe");
    match claim {
        _ if acts_on_record => true,
        _ if is_article || Words::of(name).has(&TALKS) => false,
        Claim::Commits(objects) => objects == 0 || (objects == 1 && !names_record),
        Claim::MayCommit(objects) => objects <= 1 && !names_record && (is_in_row || has_query),
    }
}

/// Whether the words of an operation or a path name a change. `names_reading` says that they name a read as well.
pub(super) fn names_change(words: &Words, names_reading: bool) -> bool {
    words.has(&CHANGES) || (!names_reading && words.has(&MAY_CHANGE))
}

/// Whether this is a key such as `delete`, `_save` or `btnRemove`, which is how a form says which of its buttons was
/// pressed.
pub(super) fn is_changing_key(key: &str) -> bool {
    static BUTTON: Phrases = Phrases::new("btn | button | cmd | do | submit | lnk");
    static OF_TIME: Phrases = Phrases::new("date | time | at | by | from | to | user | start | end | url | interval");
    let words = Words::of(key.rsplit(['$', ':']).next().unwrap_or_default());
    let verb = words.after(&BUTTON).unwrap_or(words);
    verb.after(&CHANGES).is_some_and(|rest| !rest.has(&OF_TIME))
}

/// Whether a path segment stands for one record.
pub(super) fn is_id(segment: &str) -> bool {
    let digits = segment.chars().filter(char::is_ascii_digit).count();
    let is_version = segment.strip_prefix('v').is_some_and(|rest| rest.len() == digits);
    !is_version && !segment.contains('.') && digits > 0 && digits * 4 >= segment.len()
}

/// Whether loading this address changes something, by its own words: `/orders/7/delete`, `?action=approve&id=7` or
/// `?delete=7`.
pub fn address_commits(url: &Url) -> bool {
    let acts = |text: &str| Words::of(text).after(&ACTS).is_some_and(|rest| rest.iter().count() <= 1);
    let segments: Vec<_> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
    // In `/issues/7/delete-account`, the last part is more likely a title.
    // A function's name, such as `toggle_paid` or `deleteOrder`, has no hyphen.
    let is_verb = |segment: &str| {
        let is_name =
            !segment.contains(['-', '%', '.']) || segment.starts_with("mark") || segment.starts_with("toggle");
        Words::of(segment).is(&ACTS) || (is_name && acts(segment) && !segment.starts_with(char::is_uppercase))
    };
    let by_path = match segments[..] {
        [.., one, other] => (is_id(one) && is_verb(other)) || (is_verb(one) && is_id(other)),
        _ => false,
    };
    let has_id = url.query_pairs().any(|(name, value)| name.to_lowercase().ends_with("id") && !value.is_empty());
    let by_script = has_id && segments.last().is_some_and(|last| acts(last.split('.').next().unwrap_or_default()));
    let has_number = url.query_pairs().any(|(name, value)| is_id(&value) && !name.contains("page"));
    let by_query = url.query_pairs().any(|(name, value)| {
        let key = Words::of(&name);
        let names_record = key.after(&ACTS).is_some_and(|rest| matches!(rest.into_text().trim(), "" | "id"));
        (key.is(&DISPATCHES) && acts(&value) && (has_id || has_number))
            || (names_record && is_id(&value) && value != "0")
    });
    by_path || by_script || by_query
}
