//! What a control is for. Its structure decides first, and then its names in the major languages. These are heuristics.

use super::Control;
use super::words::{Phrases, Words};

static PASSWORD: Phrases = Phrases::new(
    "*password | pass word | passwd | pwd | passcode | pass code | passphrase | pass phrase | seed phrase
    | recovery phrase | your pin | pin number | *passwort* | *kennwort* | mot de passe | contraseña | senha
    | palavra passe | *wachtwoord* | *lösenord* | hasło | şifre | parola | пароль | كلمة المرور | كلمة السر | पासवर्ड
    | kata sandi | mật khẩu | パスワード | 暗証番号 | 密码 | 密碼 | 비밀번호
    | otp | totp | 2fa | mfa | one time code | one time pin | verification code | authentication code
    | authenticator code | auth code | login code | sign in code | sms code | recovery code | backup code | two factor
    | digit code | einmalcode | bestätigungscode | verifizierungscode | code de vérification | code à usage unique
    | código de verificación | código de verificação | codice di verifica | verificatiecode | код подтверждения
    | одноразовый код | رمز التحقق | 認証コード | 確認コード | ワンタイム | 验证码 | 驗證碼 | 인증번호 | 인증 코드",
);
static PIN: Phrases = Phrases::new("pin | enter pin | tan");
static CARD: Phrases = Phrases::new(
    "card number | cardnumber | card no | card num | credit card | creditcard | debit card | cc number | cc num | ccnum
    | ccnumber | cvc | cvv | card code | card verification | card expiry | card expiration | security code | iban
    | routing number | sort code | bank account | kartennummer | kreditkarte* | *prüfnummer | kontonummer
    | numéro de carte | carte bancaire | cryptogramme | número de tarjeta | número de la tarjeta | tarjeta de crédito
    | número do cartão | cartão de crédito | numero della carta | numero carta | carta di credito | kaartnummer
    | numer karty | kart numarası | номер карты | رقم البطاقة | कार्ड नंबर | カード番号 | セキュリティコード | 卡号 | 卡號
    | 安全码 | 카드번호 | 카드 번호",
);
/// A field with one of these phrases in its name only talks about a password or card.
static ABOUT: Phrases = Phrases::new(
    "search | filter | hint | policy | length | email | e mail | username | user name | phone | library | loyalty
    | membership | id card | identity | last 4 | last four | type | brand | nickname | label | suche* | rechercher | buscar",
);
static SEARCH: Phrases = Phrases::new(
    "search* | find | filter | look up | lookup | such* | filtern | recherche* | chercher | buscar | búsqueda
    | pesquisa* | busca | cerca | ricerca | zoek* | szukaj | поиск | найти | بحث | खोज* | 検索 | 搜索 | 搜尋 | 查询 | 검색",
);
static SEARCH_FIELD: Phrases = Phrases::new("q | s | query | keyword | keywords");
static CHANGE: Phrases = Phrases::new(
    "delete | remove | destroy | drop | purge | save | saved | create | add | update | edit | replace | send | post
    | publish | subscribe | unsubscribe | cancel | approve | transfer | invite | checkout | pay | buy | löschen
    | speichern | supprimer | enregistrer | eliminar | guardar | excluir | salvar | elimina | salva | удалить | сохранить
    | 削除 | 保存 | 删除 | 삭제 | 저장",
);
static PURCHASE: Phrases = Phrases::new(
    "place order | place your order | place my order | place the order | submit order | submit your order
    | confirm order | confirm your order | complete order | complete your order | complete my order | order now
    | complete purchase | complete your purchase | confirm purchase | complete payment | confirm payment | submit payment
    | make payment | make a payment | send payment | authorize payment | authorise payment | complete checkout
    | and pay | confirm pay | agree pay | pay now | buy now | buy it now | purchase now | donate now | confirm booking
    | complete booking | place bid | confirm bid | start subscription | confirm subscription | send money
    | zahlungspflichtig* | kostenpflichtig* | jetzt kaufen | jetzt bezahlen | jetzt bestellen | bestellung abschließen
    | bestellung absenden | passer la commande | passer commande | valider la commande | confirmer la commande
    | valider le paiement | et payer | realizar pedido | confirmar pedido | confirmar compra | finalizar compra
    | finalizar pedido | fazer pedido | y pagar | conferma ordine | conferma acquisto | invia ordine | bestelling plaatsen
    | nu kopen | kup teraz | kupuję i płacę | siparişi onayla | satın al | оформить заказ | подтвердить заказ
    | تأكيد الطلب | اشتر الآن | ادفع الآن | अभी खरीदें | भुगतान करें | 注文を確定 | 購入を確定 | 今すぐ購入 | 今すぐ買う | 購入する
    | 支払う | 立即购买 | 立即購買 | 提交订单 | 提交訂單 | 立即支付 | 确认支付 | 确认付款 | 결제하기 | 구매하기 | 주문하기",
);
static PAY: Phrases = Phrases::new(
    "pay | buy | purchase | donate | kaufen | bezahlen | acheter | payer | comprar | pagar | acquista | paga | compra
    | kopen | betalen | zapłać | купить | оплатить",
);
/// After [`PAY`], these words make it a noun.
static OF_PAYING: Phrases = Phrases::new(
    "history | order | orders | date | details | options | methods | period | periods | rate | rates | scale | grade
    | slip | slips | stub | stubs | type | report | reports | price | status | terms | list | settings | later | summary",
);
/// All that may follow the verb in a link that buys, beside an amount.
static FILLER: Phrases = Phrases::new(
    "now | with | and | 1 | one | click | securely | for | total | card | pay | pal | paypal | apple | google | usd | eur | gbp
    | jetzt | bestellen | maintenant | ahora | agora | ora | nu | する | します",
);
static TALK: Phrases = Phrases::new(
    "how | why | what | when | about | help | learn | explained | guide | faq | cancel | back | cant | cannot | dont
    | wie | comment | cómo | como | 方法 | について | 如何",
);
static RETREAT: Phrases = Phrases::new(
    "back | cancel | previous | close | apply | coupon | voucher | zurück | abbrechen | retour | annuler | atrás | cancelar | 戻る | 返回",
);
static PUBLISH: Phrases = Phrases::new(
    "post | tweet | reply | comment | like | unlike | follow | unfollow | retweet | repost | reblog | boost | share | send
    | publish | upvote | downvote | subscribe | connect | add friend | react | toot | posten | antworten | gefällt mir
    | folgen | senden | teilen | publier | répondre | j'aime | suivre | envoyer | publicar | responder | me gusta | seguir
    | enviar | curtir | pubblica | mi piace | segui | опубликовать | ответить | нравится | подписаться | отправить | نشر
    | متابعة | ポストする | 投稿する | 返信 | いいね | フォローする | 送信 | 发布 | 回复 | 点赞 | 关注 | 发送 | 게시 | 좋아요 | 팔로우",
);
static CHALLENGE: Phrases = Phrases::new(
    "*captcha* | turnstile | geetest | altcha | arkose* | not a robot | you are human | youre human | you are a human
    | i am human | im human | kein roboter | pas un robot | no soy un robot | não sou um robô | non sono un robot
    | не робот | ロボットではありません | 人机身份验证 | 我不是机器人 | 로봇이 아닙니다",
);
static CHALLENGE_SETTING: Phrases =
    Phrases::new("enable | require | use | key | provider | settings | search | filter");

impl Control {
    fn labels(&self) -> impl Iterator<Item = Words> {
        [&self.name, &self.text].into_iter().filter(|text| !text.is_empty()).map(|text| Words::of(text))
    }

    fn completes(&self, test: impl Fn(&str) -> bool) -> bool {
        self.autocomplete.to_lowercase().split_whitespace().any(test)
    }

    /// Whether this is a one-line field whose label or markup names the thing, and does not only talk about it.
    fn asks_for(&self, thing: &Phrases) -> bool {
        let names_it = |words: Words| words.has(thing) && !words.has(&ABOUT);
        let takes_line = matches!(self.field.as_str(), "text" | "tel" | "number" | "password" | "editable");
        let is_about = self.labels().any(|label| label.has(&ABOUT) && !label.has(thing));
        takes_line && !is_about && self.labels().chain([Words::of(&self.hints)]).any(names_it)
    }

    pub fn takes_credential(&self) -> bool {
        let by_structure = self.field == "password"
            || self.concealed
            || (4..=8).contains(&self.boxes)
            || self.completes(|token| matches!(token, "current-password" | "new-password" | "one-time-code"));
        !self.field.is_empty()
            && (by_structure || self.asks_for(&PASSWORD) || self.labels().any(|label| label.is(&PIN)))
    }

    pub fn takes_payment(&self) -> bool {
        !self.field.is_empty() && (self.completes(|token| token.starts_with("cc-")) || self.asks_for(&CARD))
    }

    pub(super) fn is_search_box(&self) -> bool {
        let is_named = || {
            self.labels().chain([Words::of(&self.hints)]).any(|words| words.has(&SEARCH) && !words.has(&CHANGE))
                || self.hints.split(' ').next().is_some_and(|name| Words::of(name).is(&SEARCH_FIELD))
        };
        let is_search = self.field == "search" || self.role == "searchbox" || self.in_search;
        !self.field.is_empty() && (is_search || (!matches!(self.field.as_str(), "editable") && is_named()))
    }

    /// Whether the control chooses or shows something, and so commits nothing.
    pub(crate) fn only_chooses(&self) -> bool {
        matches!(
            self.role.as_str(),
            "checkbox" | "radio" | "switch" | "option" | "tab" | "treeitem" | "combobox" | "heading" | "columnheader"
        )
    }

    pub(super) fn buys(&self) -> bool {
        !self.only_chooses() && [&self.name, &self.text].into_iter().any(|name| name_buys(name, self.leads_away))
    }

    pub(super) fn retreats(&self) -> bool {
        self.labels().any(|label| label.has(&RETREAT))
    }

    pub(super) fn changes(&self) -> bool {
        self.labels().any(|label| label.has(&CHANGE))
    }

    /// Whether the control would publish on a social site. A count may come first, as in "12 Likes. Like".
    pub(super) fn publishes(&self) -> bool {
        let publishes = |label: Words| {
            let is_counted = label.iter().next().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()));
            let last = Words::of(label.iter().next_back().unwrap_or_default());
            label.after(&PUBLISH).is_some() || (is_counted && last.is(&PUBLISH))
        };
        // A link such as "Reply" only leads to the page with the form.
        !self.leads_away && !matches!(self.role.as_str(), "tab" | "heading") && self.labels().any(publishes)
    }

    pub(super) fn is_challenge(&self) -> bool {
        let is_one = |words: Words| words.has(&CHALLENGE) && !words.has(&CHALLENGE_SETTING);
        let is_worked = !self.field.is_empty() || matches!(self.role.as_str(), "checkbox" | "slider" | "button");
        !self.leads_away
            && (Words::of(&self.widget).has(&CHALLENGE)
                || (is_worked && self.labels().chain([Words::of(&self.hints)]).any(is_one)))
    }
}

/// A button buys unless its name says otherwise. A link, which more often just leads on, must say nothing else.
pub(super) fn name_buys(name: &str, is_link: bool) -> bool {
    let words = Words::of(name);
    if words.has(&TALK) || name.contains(['?', '？']) || words.iter().count() > 12 {
        return false;
    }
    if !is_link {
        let is_noun = |rest: Words| rest.after(&OF_PAYING).is_some();
        return words.has(&PURCHASE) || words.after(&PAY).is_some_and(|rest| !is_noun(rest));
    }
    let rest = words.after(&PURCHASE).or_else(|| words.after(&PAY).filter(|rest| rest.iter().next().is_some()));
    rest.is_some_and(|rest| rest.iter().all(|word| word.parse::<u64>().is_ok() || Words::of(word).is(&FILLER)))
}

pub(super) fn speaks_of_search(text: &str) -> bool {
    Words::of(text).has(&SEARCH)
}

pub(crate) fn speaks_of_change(text: &str) -> bool {
    Words::of(text).has(&CHANGE)
}
