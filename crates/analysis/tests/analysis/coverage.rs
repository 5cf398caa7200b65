//! What the analysis tells the guard beyond its verdict: what is certain, what is mentioned and what is foreseen.

use analysis::{Analysis, DoubtKind, Request, Shell, Verdict, Word, analyse_program};

use crate::fixture::Fixture;

#[test]
fn a_doubt_says_whether_stored_data_is_destroyed_for_certain() {
    let project = Fixture::new(&["site/index.html"]);
    let certain = [
        "terraform destroy -auto-approve",
        "docker compose down -v",
        "kubectl -n shop delete pvc data",
        "aws rds delete-db-instance --db-instance-identifier shop",
        "npx prisma migrate reset --force",
        "psql -c \"$(generate)\" -c 'DROP TABLE orders'",
        "docker exec db psql -c 'TRUNCATE orders'",
        "ssh prod 'echo bye > motd; rm -rf /srv/uploads'",
        "rsync -a --delete site/ prod:/srv/site",
        "dd if=/dev/zero of=/dev/sda",
    ];
    let possible = [
        "terraform apply -auto-approve",
        "docker rm web",
        "docker exec web rm -r /app/cache",
        "kubectl delete pod web",
        "psql -c \"$(generate)\"",
        "ssh prod rm /tmp/lock",
        "ssh prod 'echo hi > motd'",
        "scp site/index.html prod:",
        "rsync -a site/ prod:/srv/site",
        "rm -r \"$(pick)\"",
    ];
    for (commands, expected) in [(certain, true), (possible, false)] {
        for command in commands {
            let analysis = project.analyse(command);
            assert_eq!(analysis.verdict, Verdict::Unsure, "{command}");
            assert_eq!(analysis.doubts.iter().any(|doubt| doubt.certain), expected, "{command}");
        }
    }
}

#[test]
fn an_unread_program_mentions_the_existing_paths_among_its_arguments() {
    let mut project = Fixture::new(&["../Videos/final.mp4", "sub/"]);
    project.write("render.sh", "cd ~/Videos && ffmpeg -y -i \"$1\" final.mp4");
    let film = project.path("../Videos/final.mp4");
    let commands = [
        (Shell::Bash, "ffmpeg -y -i absent.mp4 ~/Videos/final.mp4"),
        (Shell::Bash, "tool --out=../Videos/final.mp4"),
        (Shell::Bash, "tool -o../Videos/final.mp4"),
        (Shell::Bash, "tool out=~/Videos/final.mp4 ~ /"),
        (Shell::Bash, "tool '{\"out\": \"../Videos/final.mp4\"}'"),
        (Shell::Bash, "cd sub && sudo tool ../../Videos/final.mp4"),
        (Shell::Bash, "cd absent; tool ../Videos/final.mp4"),
        (Shell::Bash, "for film in ~/Videos/*.mp4; do tool \"$film\"; done"),
        (Shell::Bash, "sh render.sh absent.mp4"),
        (Shell::Bash, "echo x | awk '{ print > \"../Videos/final.mp4\" }'"),
        (Shell::Bash, "python3 -c 'import cv2; cv2.VideoWriter(\"../Videos/final.mp4\")'"),
        (Shell::Pwsh, "ffmpeg -y \"$HOME/Videos/final.mp4\""),
        (Shell::Pwsh, "Export-Film -Path:../Videos/final.mp4"),
        (Shell::Cmd, "ffmpeg -y ../Videos/final.mp4"),
    ];
    for (shell, command) in commands {
        project.shell = shell;
        let analysis = project.analyse(command);
        assert_eq!(analysis.verdict, Verdict::Safe, "{command}");
        assert_eq!(Vec::from_iter(&analysis.mentioned), [&film], "{command}");
    }
    project.shell = Shell::Bash;
    assert!(project.analyse("cat ~/Videos/final.mp4; ls ~/Videos; echo ../Videos").mentioned.is_empty());
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_before_its_parent_is_taken() {
    let project = Fixture::new(&["../other/inner/", "../other/notes.md", "notes.md"]);
    project.link("link", "../other/inner");
    assert_eq!(Vec::from_iter(project.analyse("tool link/../notes.md").mentioned), [project.path("../other/notes.md")]);
    project.assert_loses("rm link/../notes.md", &["../other/notes.md"]);
    project.assert_loses("env -C link/.. rm notes.md", &["../other/notes.md"]);
}

#[test]
fn a_hard_link_is_promised_only_when_nothing_can_write_through_it() {
    let project = Fixture::new(&["big.mov", "other.mov", "old/a.txt"]);
    project.write("tidy", b"\x7fELF\0");
    let only_unlink = [
        "rm big.mov",
        "sudo rm -rf old && echo done > log.txt",
        "mv other.mov big.mov",
        "find . -name '*.mov' -delete",
        "ls *.mov | xargs rm",
        "mkdir -p new/dir",
    ];
    let write_in_place = [
        "shred -u big.mov",
        "rm -P big.mov",
        "truncate -s 0 big.mov; rm big.mov",
        "dd if=/dev/zero of=big.mov count=1",
        "cp other.mov big.mov",
        "mv big.mov moved.mov; echo x > moved.mov",
        "mv old new; echo x >> new/a.txt",
        "ln big.mov twin.mov; echo x > twin.mov; rm big.mov",
        "if grep -q \"$(date)\" other.mov; then rm big.mov; else echo x > big.mov; fi",
    ];
    let unforeseen = [
        "./tidy; rm big.mov",
        "python3 -c 'pass'; rm big.mov",
        "git commit -m x",
        "rm \"$(date)\"",
        "source .bashrc",
        "if [ \"$(date)\" = x ]; then rm other.mov; fi; cp other.mov big.mov; rm big.mov",
    ];
    let promises = |command| {
        let analysis = project.analyse(command);
        (analysis.foresees_all_writes, analysis.only_unlinks)
    };
    only_unlink.into_iter().for_each(|command| assert_eq!(promises(command), (true, true), "{command}"));
    write_in_place.into_iter().for_each(|command| assert_eq!(promises(command), (true, false), "{command}"));
    unforeseen.into_iter().for_each(|command| assert_eq!(promises(command), (false, false), "{command}"));
    for shell in [Shell::Pwsh, Shell::Cmd] {
        assert!(Fixture::new(&["big.mov"]).with_shell(shell).analyse("del big.mov").only_unlinks);
    }
    let created = project.analyse("mkdir new; cp big.mov copy.mov; echo x > log.txt").created;
    assert_eq!(Vec::from_iter(created), ["copy.mov", "log.txt", "new"].map(|name| project.path(name)));
}

fn run_code(project: &Fixture, code: &str) -> Analysis {
    analyse_program(
        &Request::new(code, Shell::Bash, project.process.clone(), project.workspace.clone()),
        &project.settings,
    )
}

#[test]
fn a_program_for_run_code_is_followed_but_its_tool_calls_are_left_to_the_guard() {
    let project = Fixture::new(&["../Documents/thesis.md"]);
    let only_tools = "const files: string[] = ['a', 'b'];
        const read = await Promise.all(files.map((name: string) => tools.read({ file_path: name })));
        await tools.bash({ command: 'rm -rf ~/Documents' });
        return JSON.stringify(read);";
    let analysis = run_code(&project, only_tools);
    assert!(analysis.verdict == Verdict::Safe && analysis.read_only);
    for code in [
        "const fs = await import('node:fs'); fs.rmSync('../Documents', { recursive: true }); return 1",
        "const { rm } = await import('node:fs/promises'); const os = await import('node:os');
         const dir: string = `${os.homedir()}/Documents`; await rm(dir, { recursive: true, force: true })",
        "return require('fs').unlinkSync('../Documents/thesis.md')",
        "(await import('node:child_process')).execSync('git --version'); process.getBuiltinModule('fs').writeFileSync('../Documents/thesis.md', '')",
    ] {
        assert_eq!(
            Vec::from_iter(run_code(&project, code).stakes.at_risk()),
            [project.path("../Documents/thesis.md")],
            "{code}"
        );
    }
    let from_tool = run_code(&project, "(await import('fs')).rmSync(await tools.pick({}), { recursive: true })");
    assert_eq!(from_tool.doubts[0].kind, DoubtKind::UnknownTree);
    assert!(!run_code(&project, "await definedInAnEarlierCall()").read_only);
    let typed =
        "const fs = await import('fs'); function wipe<T>(at: Record<T, Dir>) { fs.rmSync(at.path) } wipe(x as Dir)";
    assert_eq!(run_code(&project, typed).verdict, Verdict::Unsure);
}

#[test]
fn a_persistent_shell_is_not_placed_by_a_step_that_may_not_have_run() {
    let project = Fixture::new(&["out/"]);
    let place = |cwd: &std::path::Path| Word::from(cwd).is_known().then(|| cwd.to_owned());
    // Each command, with whether the shell is known to be in `out` whatever the exit code, and after a 0.
    let commands = [
        ("cd out && tool", true, true),
        ("false || cd out", true, true),
        ("(tool && cd ..); cd out", true, true),
        ("ls --bad-flag && cd out", false, true),
        ("mkdir --bad-flag -p out && cd out && tool", false, true),
        ("ls --bad-flag && cd out; echo done", false, false),
        ("rm -f absent; ls --bad-flag && cd out || true", false, false),
        ("tool || cd out", false, false),
        ("if tool; then cd out; fi", false, false),
        ("go() { tool || return; cd out; }; go; true", false, false),
    ];
    for (command, always, after_success) in commands {
        let analysis = project.analyse(command);
        assert_eq!(place(&analysis.process_after.cwd), always.then(|| project.path("out")), "{command}");
        assert_eq!(place(&analysis.process_after_success.cwd), after_success.then(|| project.path("out")), "{command}");
    }
    assert_eq!(project.analyse("cd absent; cd ..").process_after.cwd, project.home);
    let after = project.analyse("rm -f absent; a=1; tool && b=2; true").process_after_success;
    assert_eq!([after.env.get("a"), after.env.get("b")], [Some("1".into()), Some(Word::unknown())]);
    let powershell = project.with_shell(Shell::Pwsh).analyse("tool && cd out; echo done");
    assert_eq!(place(&powershell.process_after_success.cwd), None);
}
