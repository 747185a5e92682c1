//! Guesses from the name of a setting, a variable or a flag whether its value is secret. Settings,
//! facts and the fields of Kubernetes objects are all classified with these word lists.

/// Words that mean a password or a token. They also match at the end of a longer word, as in
/// `PGPASSWORD`.
const PASSWORDS: [&str; 17] = [
    "AUTHORIZATION",
    "BINDPW",
    "STOREPASS",
    "KEYPASS",
    "PASSWORD",
    "PASSWORDS",
    "PASSWD",
    "PASSPHRASE",
    "TOKEN",
    "APIKEY",
    "ACCESSKEY",
    "PRIVATEKEY",
    "PRIVKEY",
    "CLIENTSECRET",
    "DBPASS",
    "PGPASS",
    "SSHPASS",
];
/// Words that usually mean a secret, matched like [`PASSWORDS`]. They are less certain, because
/// third-party manifests also use them for the name of a Secret or a file.
const SECRETS: [&str; 9] = [
    "SECRET",
    "SECRETS",
    "SECRETKEY",
    "AUTHKEY",
    "LICENSEKEY",
    "MASTERKEY",
    "TOKENS",
    "CREDENTIAL",
    "CREDENTIALS",
];
/// Abbreviations that count only after another word: `DB_PASS` is a password, but `PWD` is a
/// folder.
const SHORT_PASSWORDS: [&str; 3] = ["PASS", "PWD", "PW"];
/// Words that mean a secret only at the end of a name. `KEY_SIZE` and `AUTH_METHOD` are not secret.
const LAST_WORDS: [&str; 11] =
    ["PAT", "PIN", "COOKIE", "KEY", "KEYS", "PASS", "AUTH", "CREDS", "DSN", "PSK", "SALT"];
/// Words that make a following `KEY` secret anywhere in a name, as in `API_KEY_GITHUB`.
const KINDS_OF_KEY: [&str; 6] = ["API", "PRIVATE", "ACCESS", "ENCRYPTION", "SIGNING", "LICENSE"];
/// Suffixes that are ignored, because they only give a value's encoding or variant. `B` is what
/// remains of `B64` once digits are dropped.
const NEUTRAL_ENDINGS: [&str; 15] = [
    "B",
    "BASE",
    "HEX",
    "PEM",
    "JSON",
    "DATA",
    "VALUE",
    "ENCODED",
    "HASH",
    "OLD",
    "NEW",
    "PROD",
    "PRIMARY",
    "SECONDARY",
    "V",
];
/// Words that, after a secret word, name a property of the secret and not the secret itself, as in
/// `TOKEN_TTL`.
const ATTRIBUTES: &str = "\
    ALGORITHM AUDIENCE AUDIENCES AUTH COMMAND DAYS DIR DIRECTORY DISABLED DURATION ENABLED ENDPOINT \
    EXPIRATION EXPIRY FIELD FILE FILENAME FORMAT GROUP GROUPS HEADER HOST ID INTERVAL ISSUER LENGTH \
    LIFETIME MAX METHOD MIN MODE NAME NAMESPACE PATH PERIOD POLICY PORT PREFIX PROVIDER REF REGION \
    REQUIRED SECONDS SIZE TIMEOUT TTL TYPE URI URL USER USERNAME VERSION";
/// Word pairs that are always secret, even if the name also has an attribute such as `ID` or `URL`.
const SECRET_PAIRS: [[&str; 2]; 4] =
    [["SECRET", "ID"], ["SLACK", "WEBHOOK"], ["TEAMS", "WEBHOOK"], ["DISCORD", "WEBHOOK"]];
/// First words that mark a boolean switch, as in `ENABLE_BASIC_AUTH`.
const SWITCHES: [&str; 7] = ["AUTOMOUNT", "ENABLE", "DISABLE", "USE", "ALLOW", "REQUIRE", "SKIP"];

pub fn is_secret_name(name: &str) -> bool {
    if !may_have_secret_word(name) {
        return false;
    }
    let ending = name.rsplit('_').next().unwrap_or_default();
    if ["KEY", "TOKEN", "PASSWORD", "SECRET"].iter().any(|word| ending.eq_ignore_ascii_case(word)) {
        return true;
    }
    let words = words(name);
    if SECRET_PAIRS.iter().any(|pair| words.windows(2).any(|own| own == pair)) {
        return true;
    }
    let is_secret = |index: usize| {
        let (before, word) = (index.checked_sub(1).map_or("", |it| &words[it]), &*words[index]);
        let is_last = index + 1 == words.len();
        (is_password(&words[..=index]) && (is_last || !SHORT_PASSWORDS.contains(&word)))
            || SECRETS.iter().any(|secret| word.ends_with(secret))
            || (word == "KEY" && KINDS_OF_KEY.contains(&before))
            || (is_last && LAST_WORDS.contains(&word) && !matches!(before, "PUBLIC" | "PUB"))
            || (word == "STRING" && before == "CONNECTION")
    };
    let is_attribute = |word: &String| ATTRIBUTES.split(' ').any(|attribute| attribute == word);
    let last_secret = (0..words.len()).rev().find(|index| is_secret(*index));
    last_secret.is_some_and(|index| !words[index + 1..].iter().any(is_attribute))
        && !SWITCHES.contains(&&*words[0])
}

/// A stricter [`is_secret_name`] that matches only unambiguous names. Use it for names that the
/// user did not choose, such as keys in third-party manifests.
pub fn is_password_name(name: &str) -> bool {
    if !may_have_secret_word(name) {
        return false;
    }
    let words = words(name);
    is_password(&words) && !SWITCHES.contains(&&*words[0])
}

/// Rejects most names without an allocation, since every key of every object is tested. Each secret
/// word contains one of these groups of letters.
fn may_have_secret_word(name: &str) -> bool {
    name.as_bytes().array_windows().any(|letters: &[u8; 3]| {
        // Setting this bit puts a letter in lower case, and turns nothing else into a letter.
        matches!(
            &letters.map(|it| it | 0x20),
            b"aut"
                | b"coo"
                | b"cre"
                | b"dsn"
                | b"hoo"
                | b"key"
                | b"nne"
                | b"pas"
                | b"pat"
                | b"pin"
                | b"psk"
                | b"sal"
                | b"tok"
                | [_, b'p', b'w']
        )
    })
}

fn is_password(words: &[String]) -> bool {
    match words {
        [.., kind, word] if word == "KEY" => {
            matches!(&**kind, "API" | "ACCESS" | "ACCOUNT" | "PRIVATE")
        }
        [.., kind, word] if word == "SECRET" => kind == "CLIENT",
        [.., _, word] if SHORT_PASSWORDS.contains(&&**word) => true,
        [.., word] => PASSWORDS.iter().any(|password| word.ends_with(password)),
        [] => false,
    }
}

/// Splits a name such as `db_password`, `db-password` or `dbPassword` into upper-case words. Digits
/// and [`NEUTRAL_ENDINGS`] are dropped.
fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for character in name.chars() {
        let starts_word = !previous.is_ascii_alphabetic()
            || (previous.is_ascii_lowercase() && character.is_ascii_uppercase());
        match words.last_mut() {
            _ if !character.is_ascii_alphabetic() => {}
            Some(word) if !starts_word => word.push(character.to_ascii_uppercase()),
            _ => words.push(character.to_ascii_uppercase().into()),
        }
        previous = character;
    }
    while words.pop_if(|word| NEUTRAL_ENDINGS.contains(&&**word)).is_some() {}
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_that_people_use_are_secret() {
        let names = "PGPASSWORD DB_PASS APIKEY dbPassword DB_PASSWORD_B64 SECRET_KEY_BASE MYSQL_PWD \
            apiKey API_KEY_GITHUB GITHUB_TOKEN_2 TLS_KEY_PEM client-secret AWS_SECRET_ACCESS_KEY \
            SENTRY_DSN GPG_PASSPHRASE REDIS_AUTH GOOGLE_CREDENTIALS_JSON TOKEN_BODY PASSWORD_ADMIN \
            AZURE_CONNECTION_STRING smtpPass WIFI_PSK JWTSECRET accessToken DB_PASSWORD2 \
            LDAP_BINDPW GITHUB_PAT VAULT_SECRET_ID SLACK_WEBHOOK_URL KEYSTORE_STOREPASS HSM_PIN";
        names.split(' ').for_each(|name| assert!(is_secret_name(name), "{name}"));
    }

    #[test]
    fn the_quick_test_passes_every_secret_word() {
        let lists: [&[&str]; 4] = [&PASSWORDS, &SECRETS, &SHORT_PASSWORDS, &LAST_WORDS];
        for word in lists.concat() {
            assert!(is_secret_name(&format!("X_{word}")), "{word}");
        }
        SECRET_PAIRS.iter().for_each(|pair| assert!(is_secret_name(&pair.join("_")), "{pair:?}"));
    }

    #[test]
    fn facts_about_a_secret_and_lookalikes_are_not() {
        let names = "BOOTSTRAP_TOKEN_EXPIRATION PASSWORD_FILE KEY_SIZE secretName AWS_ACCESS_KEY_ID \
            MONKEY BYPASS PWD KEYCLOAK_HOST AUTH_METHOD ENABLE_BASIC_AUTH TOKEN_URL sshPublicKey \
            PASS_THROUGH TOKENIZER NODE_NAME enable-bootstrap-token-auth _ 7";
        names.split(' ').for_each(|name| assert!(!is_secret_name(name), "{name}"));
    }
}
