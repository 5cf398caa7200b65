use analysis::DoubtKind;

use super::{DATA, heredoc, project};

fn node(code: &str) -> String {
    heredoc("node", &format!("const fs = require('fs'), path = require('node:path');\n{code}"))
}

#[test]
fn a_removal_is_followed_through_aliases_promises_and_callbacks() {
    let project = project();
    for code in [
        "const { rmSync: wipe } = fs; wipe(path.join(process.cwd(), `da${'ta'}`), { recursive: true })",
        "main(); async function main() { await require('fs/promises').rm('data', { recursive: true, force: true }) }",
        "fs.promises.readdir('data').then(names => names.forEach(n => fs.rmSync(`data/${n}`, { recursive: true })))",
        "fs.readdir('data', (e, names) => { for (let i = 0; i < names.length; i++) fs.rm('data/' + names[i], { recursive: true }, () => {}) })",
        "require('child_process').spawnSync('rm', ['-rf', 'data'])",
        "require('fs-extra').emptyDirSync(process.env.UNSET ?? 'data')",
        "switch ('b') { case 'a': break; case 'b': case 'c': require('rimraf').sync('data'); break; default: fs.unlinkSync('notes.md') }",
    ] {
        project.assert_loses(&node(code), &DATA);
    }
    let selective = "fs.readdirSync('data', { withFileTypes: true }).filter(e => e.isFile() && /\\.csv$/.test(e.name))\
        .map(e => path.resolve('data', e.name)).forEach(fs.unlinkSync)";
    project.assert_loses(&node(selective), &["data/a.csv"]);
}

#[test]
fn edits_failures_and_unused_code_are_safe() {
    let project = project();
    for code in [
        "const note = \"fs.rmSync('data', { recursive: true })\"",
        "function wipe() { fs.unlinkSync('notes.md') }",
        "fs.rmSync('data')",
        "fs.unlinkSync('notes.md'); }",
        "const j = JSON.parse(fs.readFileSync('notes.md')); j.a = 1; fs.writeFileSync('notes.md', JSON.stringify(j) + '\\n')",
        "fs.writeFileSync('notes.md', 'x', { flag: 'wx' })",
        "if (!fs.existsSync('notes.md')) fs.writeFileSync('notes.md', '')",
        "const d = fs.mkdtempSync(path.join(require('os').tmpdir(), 't-')); fs.rmSync(d, { recursive: true })",
    ] {
        project.assert_safe(&node(code));
    }
    project.assert_unsure(&node("fs.rmSync(pick(), { recursive: true })"), DoubtKind::UnknownTree);
}

#[test]
fn files_modules_and_typescript_are_read() {
    let project = project();
    project.write(
        "tools/util.mjs",
        "import { rm } from 'node:fs/promises';\r\nexport const wipe = (dir) => rm(dir, { recursive: true });",
    );
    project.write(
        "tools/clean.mjs",
        "\u{feff}import { wipe } from './util.mjs';\nconst [, , dir] = process.argv;\nawait wipe(dir);",
    );
    project.write("tools/main.js", "if (require.main === module) require('fs').unlinkSync(__dirname + '/../notes.md')");
    project.write("tools/typed.ts", "import fs from 'fs';\nconst dir: string = 'data';\nfunction wipe(d: string): void { fs.rmSync(d, { recursive: true }); }\nwipe(dir);");
    project.assert_loses("node tools/clean.mjs data", &DATA);
    project.assert_loses("node tools/main", &["notes.md"]);
    project.assert_safe("node -e \"require('./tools/main.js')\"; node --check tools/main.js");
    project.assert_loses("npx tsx tools/typed.ts", &DATA);
    project.assert_loses("node -p \"fs.unlinkSync(process.argv[1])\" notes.md", &["notes.md"]);
}
