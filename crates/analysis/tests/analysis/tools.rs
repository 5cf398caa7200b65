//! Known tools that empty a folder or replace a file.

use analysis::{DoubtKind, Shell, Verdict, rule_problems};

use crate::fixture::Fixture;

#[test]
fn a_forced_scaffolder_loses_what_is_in_its_folder() {
    for shell in [Shell::Bash, Shell::Pwsh] {
        let project = Fixture::new(&["app/brief.md", "app/plans/a.md", "other.md"]).with_shell(shell);
        for command in [
            "npm create vite@latest app -- --overwrite",
            "npm init -y vite app -- --template react --overwrite",
            "pnpm create vite --template vue app --overwrite",
            "cd app; yarn create vite . --overwrite",
            "bunx create-vite@6 app --overwrite",
            "npm create vue@latest app -- --force",
            "npx '@vue/cli' create -d -f app",
            "laravel new app --force",
            "uv venv --clear app",
            "npx vite build --outDir app --emptyOutDir",
        ] {
            project.assert_loses(command, &["app/brief.md", "app/plans/a.md"]);
        }
        for command in ["npx degit me/starter app --force", "rails new . --force", "dotnet new console --force"] {
            project.assert_unsure(command, DoubtKind::UnknownTarget);
        }
        for command in [
            "npm create vite@latest app",
            "npm create vite@latest new -- --overwrite",
            "npm init -y",
            "npx degit me/starter new --force",
            "npx vite build",
            "pandoc app/brief.md -o other.md",
        ] {
            project.assert_safe(command);
        }
    }
}

#[test]
fn pulled_secrets_and_new_keys_lose_the_file_that_was_there() {
    let project = Fixture::new(&[".env.local", "keys/id"]);
    for command in ["vercel env pull", "npx vercel env pull --environment preview .env.local --yes", "eas env:pull"] {
        project.assert_loses(command, &[".env.local"]);
    }
    for command in ["yes | ssh-keygen -t ed25519 -N '' -f keys/id", "openssl genrsa -out keys/id 2048"] {
        project.assert_loses(command, &["keys/id"]);
    }
    for command in [
        "vercel env pull .env.preview",
        "cp .env.local .env.old && vercel env pull",
        "ssh-keygen -f keys/new",
        "ssh-keygen -lf keys/id",
        "ssh-keygen -y -f keys/id",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn a_users_rule_can_name_a_local_effect_and_quote_its_version() {
    let mut project = Fixture::new(&["site/a.md", "site/CNAME"]);
    let pack = r#"version: "1"
rules:
  - id: export
    programs: [shopctl]
    when: [export]
    local: { effect: empties, options: [--to], keeps: [CNAME] }
    match: [shopctl export --to site]
    notMatch: [shopctl export]
"#;
    project.write("pack.yml", pack);
    project.settings.rule_packs = vec![project.path("pack.yml")];
    assert_eq!(rule_problems(&project.settings), []);
    project.assert_loses("shopctl export --to=site", &["site/a.md"]);
    assert_eq!(project.analyse("shopctl export --to new").verdict, Verdict::Safe);
}
