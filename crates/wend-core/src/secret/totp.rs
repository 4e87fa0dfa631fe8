//! One-time codes, by RFC 6238.

use totp_rs::{Algorithm, Builder, Secret};
use url::Url;

/// A secret whose name has one of these endings holds a seed. The second is browser-use's.
const ENDINGS: [&str; 2] = ["_totp", "bu_2fa_code"];

pub fn names_seed(name: &str) -> bool {
    ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

pub struct Seed {
    /// The key in plain base32.
    pub key: String,
    algorithm: Algorithm,
    digits: u8,
    period: u64,
}

impl Seed {
    /// Reads base32, which sites show in groups and in either case, or the `otpauth://totp/` address of a QR code.
    pub fn parse(text: &str) -> Option<Self> {
        let plain = |key: &str| key.replace(|c: char| c.is_whitespace() || c == '-' || c == '=', "").to_uppercase();
        let mut seed = Self { key: plain(text), algorithm: Algorithm::SHA1, digits: 6, period: 30 };
        if let Ok(address) = Url::parse(text.trim()) {
            if address.scheme() != "otpauth" || !address.host_str()?.eq_ignore_ascii_case("totp") {
                return None;
            }
            for (name, value) in address.query_pairs() {
                match (name.to_lowercase().as_str(), value.to_uppercase().as_str()) {
                    ("secret", key) => seed.key = plain(key),
                    ("digits", digits) => seed.digits = digits.parse().ok().filter(|n| (6..=8).contains(n))?,
                    ("period", period) => seed.period = period.parse().ok().filter(|&seconds| seconds > 0)?,
                    ("algorithm", "SHA1") => {}
                    ("algorithm", "SHA256") => seed.algorithm = Algorithm::SHA256,
                    ("algorithm", "SHA512") => seed.algorithm = Algorithm::SHA512,
                    ("algorithm" | "encoder", _) => return None,
                    _ => {}
                }
            }
        }
        // Digits alone are a code that has been given in the place of its seed.
        (seed.key.contains(char::is_alphabetic) && seed.code(0).is_some()).then_some(seed)
    }

    /// `now` is in Unix seconds.
    pub fn code(&self, now: u64) -> Option<String> {
        let builder = Builder::new().with_secret(Secret::try_from_base32(&self.key).ok()?);
        let builder = builder.with_algorithm(self.algorithm).with_digits(self.digits).with_step_duration(self.period);
        Some(builder.build_noncompliant().generate(now).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_the_codes_of_the_rfc_with_each_algorithm() {
        let key = |bytes: usize| Secret::from(b"1234567890".repeat(7)[..bytes].to_vec()).to_base32();
        for (algorithm, bytes, code) in
            [("SHA1", 20, "07081804"), ("sha256", 32, "68084774"), ("SHA512", 64, "25091201")]
        {
            let address = format!("otpauth://totp/Shop:ada?secret={}&algorithm={algorithm}&digits=8", key(bytes));
            assert_eq!(Seed::parse(&address).unwrap().code(1_111_111_109).unwrap(), code);
        }
    }

    #[test]
    fn what_is_no_seed_is_refused() {
        let key = "GEZDGNBVGY3TQOJQ";
        assert_eq!(Seed::parse(" gezd gnbv-gy3t\u{a0}qojq==\n").unwrap().key, key);
        let addresses = ["hotp/a?counter=1&", "totp/a?period=0&", "totp/a?digits=20&", "totp/a?algorithm=MD5&"];
        for text in addresses.map(|start| format!("otpauth://{start}secret={key}")) {
            assert!(Seed::parse(&text).is_none(), "{text}");
        }
        for text in ["", "234567", "not base32 at all, 1890", "otpauth://totp/a?issuer=Shop"] {
            assert!(Seed::parse(text).is_none(), "{text}");
        }
    }
}
