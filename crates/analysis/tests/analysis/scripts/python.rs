use analysis::DoubtKind;

use super::{DATA, heredoc, project};

fn python(code: &str) -> String {
    heredoc("python3", code)
}

#[track_caller]
fn assert_each_loses(programs: &[&str], files: &[&str]) {
    let project = project();
    programs.iter().for_each(|code| project.assert_loses(&python(&format!("import os, shutil\n{code}")), files));
}

#[track_caller]
fn assert_each_is_safe(programs: &[&str]) {
    let project = project();
    programs.iter().for_each(|code| project.assert_safe(&python(&format!("import os, shutil\n{code}"))));
}

#[test]
fn a_string_or_a_function_that_nothing_uses_destroys_nothing() {
    assert_each_is_safe(&[
        "note = \"rm -rf /home/u\"",
        "print('shutil.rmtree(\"data\")')  # os.remove('notes.md')",
        "def wipe():\n    shutil.rmtree('data')",
        "class T:\n    def tearDown(self):\n        shutil.rmtree(self.dir)",
        "items = ['notes.md']\nitems.remove('notes.md')",
    ]);
}

#[test]
fn a_target_is_followed_through_aliases_variables_and_calls() {
    assert_each_loses(
        &[
            "from shutil import rmtree as wipe\nwipe('data')",
            "from shutil import *\nrmtree(os.path.join(os.getcwd(), 'da' + 'ta'))",
            "name = 'ta'\nshutil.rmtree(f'da{name}', ignore_errors=True)",
            "shutil.rmtree('%s/%s' % ('.', '{}{x}'.format('da', x='ta')))",
            "from pathlib import Path\nshutil.rmtree(Path.home() / 'project' / 'data')",
            "shutil.rmtree(os.environ.get('UNSET', 'data'))",
            "def wipe(path, dry=False):\n    if not dry:\n        shutil.rmtree(path)\nif __name__ == '__main__':\n    wipe('data')",
            "class C:\n    def __init__(self, d):\n        self.d = d\n    def run(self):\n        shutil.rmtree(self.d)\nC('data').run()",
            "__import__('shutil').rmtree('data')",
            "try:\n    os.rmdir('data')\nexcept OSError:\n    shutil.rmtree('data')",
            "import subprocess\nsubprocess.run(['rm', '-r', 'data'], check=True)",
            "def rm(p):\n    if os.path.isdir(p):\n        for c in os.listdir(p):\n            rm(os.path.join(p, c))\n    else:\n        os.remove(p)\nrm('data')",
        ],
        &DATA,
    );
}

#[test]
fn loops_and_conditions_select_the_real_files() {
    assert_each_loses(
        &[
            "import glob\nfor f in glob.glob('**/*.csv', recursive=True): os.remove(f)",
            "from pathlib import Path\n[p.unlink() for p in Path('data').rglob('*') if p.suffix == '.csv']",
            "for root, _, files in os.walk('.'):\n    for f in files:\n        if not f.endswith('.csv'):\n            continue\n        os.remove(os.path.join(root, f))",
        ],
        &["data/a.csv", "data/raw/c.csv"],
    );
    assert_each_loses(
        &[
            "for root, dirs, files in os.walk('data'):\n    dirs[:] = [d for d in dirs if d != 'raw']\n    for f in files: os.unlink(root + '/' + f)",
        ],
        &["data/a.csv", "data/b.txt"],
    );
}

#[test]
fn writing_back_what_was_read_is_an_edit() {
    assert_each_is_safe(&[
        "s = open('notes.md').read()\nopen('notes.md', 'w').write(s.replace('a', 'b'))",
        "import json\nd = json.load(open('notes.md'))\nd['a'] = 1\nwith open('notes.md', 'w') as f:\n    json.dump(d, f)",
        "with open('notes.md') as f:\n    lines = f.readlines()\nlines.insert(3, 'x')\nwith open('notes.md', 'w') as f:\n    f.writelines(lines)",
        "with open('notes.md', 'r+') as f:\n    s = f.read()\n    f.seek(0)\n    f.write(s.upper())\n    f.truncate()",
        "with open('notes.md', 'r+') as f:\n    s = f.read()\n    f.seek(0)\n    f.truncate()\n    f.write(s.upper())",
        "import lib\ns = open(lib.__file__).read()\nopen(lib.__file__, 'w').write(s + 'x')",
        "open('notes.md', 'a').write('x')",
    ]);
    assert_each_loses(
        &[
            "open('notes.md', 'w').write(open('notes.md').read())",
            "s = open('notes.md').read()\nopen('notes.md', mode='w').write('new')",
            "shutil.copy('data/a.csv', 'notes.md')",
            "open('notes.md', 'r+').truncate(0)",
            "os.open('notes.md', os.O_WRONLY | os.O_TRUNC)",
            "with Pool() as pool:\n    pool.map(os.remove, ['notes.md'])",
        ],
        &["notes.md"],
    );
}

#[test]
fn what_was_copied_moved_or_packed_first_is_not_lost() {
    assert_each_is_safe(&[
        "shutil.copytree('data', 'copy')\nshutil.rmtree('data')",
        "shutil.move('notes.md', 'empty')",
        "from datetime import datetime\nshutil.copytree('data', f'data-{datetime.now():%Y%m%d}')\nshutil.rmtree('data')",
        "for i, f in enumerate(os.listdir('data')):\n    os.rename(f'data/{f}', f'data/{i:03d}')",
        "shutil.make_archive('saved', 'zip', 'data')\nshutil.rmtree('data')",
        "import tarfile\nwith tarfile.open('a.tgz', 'w:gz') as t:\n    t.add('data')\nshutil.rmtree('data')",
    ]);
    assert_each_loses(
        &["shutil.copytree('data', 'copy', ignore=shutil.ignore_patterns('*.txt'))\nshutil.rmtree('data')"],
        &["data/b.txt"],
    );
}

#[test]
fn temporary_files_and_mocked_calls_are_safe() {
    assert_each_is_safe(&[
        "import tempfile\nd = tempfile.mkdtemp()\ntry:\n    open(os.path.join(d, 'notes.md'), 'w').write('x')\n    unknown()\nfinally:\n    shutil.rmtree(d)",
        "import tempfile\nwith tempfile.TemporaryDirectory() as d:\n    os.chdir(d)\n    open('notes.md', 'w')",
        "import tempfile\nwith tempfile.NamedTemporaryFile(suffix='.py', delete=False) as f:\n    name = f.name\nos.unlink(name)",
        "import contextlib\n@contextlib.contextmanager\ndef cd(d):\n    os.chdir(d)\n    yield\n    os.chdir('..')\nwith cd('empty'):\n    open('notes.md', 'w')",
        "class Env:\n    def __enter__(self):\n        return 'empty'\nwith Env() as d:\n    shutil.rmtree(d)",
        "from unittest.mock import patch\nwith patch('shutil.rmtree'):\n    shutil.rmtree('data')",
    ]);
}

#[test]
fn code_that_fails_first_loses_nothing() {
    assert_each_is_safe(&[
        "shutil.rmtree('data')\nprint(",
        "os.remove('missing')\nshutil.rmtree('data')",
        "os.remove('data')",
        "  os.remove('notes.md')",
        "os.remove('notes.md')\nprint 'done'",
        "raise SystemExit\nshutil.rmtree('data')",
    ]);
    project().assert_safe("python missing.py");
    project().assert_safe("python -c \"import os; for f in ['notes.md']: os.remove(f)\"");
}

#[test]
fn what_cannot_be_resolved_is_doubted() {
    let project = project();
    project.assert_unsure(&python("import shutil\nshutil.rmtree(input())"), DoubtKind::UnknownTree);
    project.assert_unsure(&python("import os\nos.remove('data/' + pick())"), DoubtKind::UnknownTarget);
    project.assert_unsure("fetch-script | python3", DoubtKind::UnknownCode);
    project.assert_unsure(&python(&format!("{}1{}", "[".repeat(5000), "]".repeat(5000))), DoubtKind::Limit);
}

#[test]
fn a_script_gets_its_arguments_and_its_local_modules_whatever_its_line_ends() {
    let project = project();
    project.write("tools/util.py", "import shutil\r\ndef wipe(path):\r\n    shutil.rmtree(path)\r\nif __name__ == '__main__':\r\n    wipe('..')\r\n");
    let script = "\u{feff}import argparse\nfrom util import wipe\np = argparse.ArgumentParser()\np.add_argument('dir')\n\
        p.add_argument('--dry-run', action='store_true')\nargs = p.parse_args()\nif not args.dry_run:\n    wipe(args.dir)\n";
    project.write("tools/clean.py", script.replace('\n', "\r\n"));
    project.write("tools/here.py", "import pathlib\n(pathlib.Path(__file__).parents[1] / 'notes.md').unlink()");
    project.assert_loses("python3.12 -u tools/clean.py data", &DATA);
    project.assert_safe("python tools/clean.py --dry-run data");
    project.assert_loses("uv run python -m tools.here", &["notes.md"]);
}

#[test]
fn endless_and_explosive_code_ends_and_what_follows_is_still_seen() {
    assert_each_loses(
        &[
            "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(90)\nos.remove('notes.md')",
            "s = 'x'\nl = [1]\nfor i in range(200):\n    s += s\n    l = l + l\nos.remove('notes.md')",
            "for a in range(200):\n    for b in range(200):\n        for c in range(200):\n            pass\nos.remove('notes.md')",
            "n = 0\nwhile more():\n    if n > 5:\n        os.remove('notes.md')\n    n += 1",
        ],
        &["notes.md"],
    );
}

#[test]
fn rows_are_lost_only_when_the_transaction_is_committed() {
    let project = project();
    let database = rusqlite::Connection::open(project.path("app.db")).unwrap();
    database.execute_batch("CREATE TABLE users (id); INSERT INTO users VALUES (1)").unwrap();
    let run = |code: &str| python(&format!("import sqlite3\nc = sqlite3.connect('app.db')\n{code}"));
    for code in [
        "c.cursor().execute('DELETE FROM users')\nc.commit()",
        "with c:\n    c.execute('DELETE FROM users WHERE id = ?', (1,))",
        "c.execute('DROP TABLE users')",
    ] {
        assert_eq!(project.analyse(&run(code)).stakes.losses.len(), 1, "{code}");
    }
    project.assert_safe(&run("c.execute('DELETE FROM users')\nc.close()"));
    project.assert_safe(&run("c.execute('DELETE FROM users')\nc.rollback()\nc.commit()"));
    project.assert_safe(&run("c.execute('DELETE FROM users WHERE id = ?', (2,))\nc.commit()"));
}

#[test]
fn names_from_standard_input_and_modules_run_as_programs_are_followed() {
    let project = project();
    project.assert_loses(
        "echo notes.md | python -c 'import os, sys; [os.remove(l.strip()) for l in sys.stdin]'",
        &["notes.md"],
    );
    project.assert_loses("python -m venv --clear data", &DATA);
    project.assert_safe("python -m venv data");
    project.assert_loses("python -m json.tool data/a.csv notes.md", &["notes.md"]);
}

#[test]
fn no_jumble_of_harmless_statements_panics_or_hides_a_removal_before_it() {
    let mut random = fastrand::Rng::with_seed(14);
    let values = [
        "a",
        "b",
        "[a, b]",
        "{'k': a}",
        "'文{}%s/..'",
        "-1",
        "None",
        "x()",
        "a + b",
        "a[b:]",
        "a[-1]",
        "a % b",
        "f'{a:02d}'",
        "(lambda: a)",
    ];
    let methods = ["append", "extend", "format", "join", "split", "replace", "pop", "sort", "update", "strip", "zfill"];
    let project = project();
    for _ in 0..300 {
        let mut code = String::from("import os\nos.remove('notes.md')\na = []\nb = 'b'\n");
        for _ in 0..8 {
            let [v, w] = [(); 2].map(|()| values[random.usize(..values.len())]);
            let name = ["a", "b"][random.usize(..2)];
            let method = methods[random.usize(..methods.len())];
            let statement = [format!("{name} = {v}"), format!("{name}.{method}({v})"), format!("{name}[{v}] = {w}")];
            let heading = ["", "if x(): ", "for b in a: ", "while x(): "][random.usize(..4)];
            code += &format!("{heading}{}\n", statement[random.usize(..3)]);
        }
        project.assert_loses(&python(&code), &["notes.md"]);
    }
}
