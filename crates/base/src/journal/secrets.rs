//! Hides passwords and tokens in text that is kept. It goes by shape, so a secret with no telling name gets through.

use std::sync::LazyLock;

use regex::Regex;

const MASK: &str = "${keep}***${after}";
const NAME: &str = r"[\w.-]*(?:password|passwd|passphrase|secret|token|credential|api[_-]?key|access[_-]?key|private[_-]?key|[_-]key|[_-]pass|[_-]pwd|[_-]auth)(?:[_-]id|[_-]base|s)?";
const VALUE: &str = r#"(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"';&|]+)"#;
/// The words of one command, up to an option.
const WORDS: &str = r"\b[^\n;&|]*?\s";

/// In each, the groups `keep` and `after` are what surrounds the secret.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)".to_owned(),
        r"(?<keep>://[^\s/:@]*:)[^\s/]+(?<after>@)".to_owned(),
        r#"(?i)(?<keep>\b(?:authorization|cookie)["']?\s*[:=]\s*["']?)[^\n"']+"#.to_owned(),
        r"(?i)(?<keep>\bbearer\s+)[\w.~+/=-]{8,}".to_owned(),
        format!(r#"(?i)(?<keep>(?:{NAME}|;\s*pwd)(?:["']?\s*=[ \t]*|["']:[ \t]*|:[ \t]+)){VALUE}"#),
        format!(r"(?i)(?<keep>(?:^|\s)-{NAME}[ \t]+){VALUE}"),
        format!(r"(?<keep>\b(?:mysql\w*|mariadb[\w-]*|7z|rar){WORDS}-p){VALUE}"),
        format!(r"(?<keep>\b(?:sshpass|mongo\w*|(?:docker|podman|az)\s+login){WORDS}-p\s*){VALUE}"),
        format!(r"(?<keep>\b(?:sqlcmd|unzip|zip){WORDS}-P\s*){VALUE}"),
        format!(r"(?<keep>\bredis-cli{WORDS}-a\s+){VALUE}"),
        format!(r#"(?<keep>\bcurl{WORDS}(?:-u\s*|--user[\s=]+)["']?[^\s:]*:)[^\s"']+"#),
        r#"(?i)(?<keep>\b(?:identified\s+by|password|ConvertTo-SecureString(?:\s+-String)?)\s+)(?:'[^']*'|"[^"]*")"#
            .to_owned(),
        r"\b(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-|AIza)[\w-]{20,}".to_owned(),
        r"\b(?:(?:AKIA|ASIA|LTAI|AKID)[0-9A-Za-z]{12,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)".to_owned(),
    ]
    .iter()
    // With Unicode words, a secret straight after Chinese text would begin at no boundary.
    .map(|pattern| pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]"))
    .map(|pattern| Regex::new(&pattern).expect("the patterns are fixed and tested"))
    .collect()
});

pub fn mask_secrets(text: &str) -> String {
    PATTERNS.iter().fold(text.to_owned(), |text, pattern| pattern.replace_all(&text, MASK).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_the_command_stays_readable() {
        for (text, masked) in [
            ("PGPASSWORD=hunter2 dropdb app", "PGPASSWORD=*** dropdb app"),
            ("$env:API_KEY = 'a b'; ls", "$env:API_KEY = ***; ls"),
            ("psql postgres://me:p@ss@db/app -c x", "psql postgres://me:***@db/app -c x"),
            ("mysql -u root -phunter2 -e 'DROP TABLE t'", "mysql -u root -p*** -e 'DROP TABLE t'"),
            ("tool --token abc --force", "tool --token *** --force"),
            ("redis-cli -a hunter2 flushall", "redis-cli -a *** flushall"),
            ("curl -u me:hunter2 -H 'Authorization: Basic bWU=' x", "curl -u me:*** -H 'Authorization: ***' x"),
            (r#"{"password": "a\"b", "user": "me"}"#, r#"{"password": ***, "user": "me"}"#),
            ("ALTER USER me IDENTIFIED BY 'x y'", "ALTER USER me IDENTIFIED BY ***"),
            ("echo 密钥sk-0123456789abcdefghijklmn > k", "echo 密钥*** > k"),
        ] {
            assert_eq!(mask_secrets(text), masked);
        }
    }

    #[test]
    fn ordinary_commands_are_unchanged() {
        for text in
            ["rm -rf secrets tokens.txt", "mkdir -p a && cd $PWD", "curl http://localhost:80/a@b", "mysql -p app"]
        {
            assert_eq!(mask_secrets(text), text);
        }
    }
}
