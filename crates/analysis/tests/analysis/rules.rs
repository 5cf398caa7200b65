use analysis::{DoubtKind, rule_problems as problems};

use crate::fixture::Fixture;

const PACK: &str = "version: 1
rules:
  - id: purge
    programs: [ShopCtl.exe]
    when: [orders purge]
    reason: 会清空订单
    safer: { en: Export them first }
    match: [shopctl orders purge]
    notMatch: [shopctl orders list]
";

fn reason(fixture: &Fixture, command: &str) -> String {
    fixture.assert_unsure(command, DoubtKind::Remote);
    fixture.analyse(command).doubts[0].reason.en.clone()
}

#[test]
fn a_reset_of_a_hosted_database_names_the_host_and_says_that_no_undo_exists() {
    let project = Fixture::new(&[]);
    project.write(".env", "\u{feff}PORT=1\r\nDATABASE_URL=\"postgres://app:s3cret@db.example.com:5432/shop\"\r\n");
    for command in ["prisma db push --force-reset", "npx prisma db push --force-reset", "python manage.py flush"] {
        let reason = reason(&project, command);
        assert!(reason.contains("(on db.example.com:5432); no undo") && !reason.contains("s3cret"), "{reason}");
    }
    project.assert_safe("prisma migrate deploy");
}

#[test]
fn a_password_is_never_shown() {
    let project = Fixture::new(&[]);
    for address in [
        "postgres://app:s3/cr@t@db.example.com/shop",
        "postgres://db.example.com/shop?password=a@s3",
        "password=s3 host=db.example.com",
    ] {
        let reason = reason(&project, &format!("DATABASE_URL='{address}' rails db:drop"));
        assert!(!reason.contains("s3") && reason.contains("(on db.example.com)"), "{reason}");
    }
}

#[test]
fn an_upload_is_never_claimed_to_be_undoable_and_a_download_is_measured() {
    let project = Fixture::new(&["ctl.py"]);
    assert!(reason(&project, "scp ctl.py pi@device:app/ctl.py").contains("(on device); no undo"));
    project.assert_loses("scp pi@device:app/ctl.py .", &["ctl.py"]);
    project.assert_safe("scp pi@device:app/other.py .");
}

#[test]
fn a_command_that_runs_elsewhere_is_never_measured_against_this_disk() {
    let project = Fixture::new(&["data/a.csv"]);
    for command in [
        "ssh -p 22 web 'cd app && rm -rf data'",
        "ssh web <<< 'rm -rf ~'",
        "docker compose exec -T db psql -c 'DROP TABLE users'",
        "kubectl -n shop exec web -- rm -rf data",
        &format!("{} ls", "ssh web ".repeat(50)),
    ] {
        project.assert_unsure(command, DoubtKind::Remote);
    }
    for command in ["ssh web 'df -h; ls data'", "ssh -T git@example.com", "docker exec -it db psql -c 'SELECT 1'"] {
        project.assert_safe(command);
    }
}

#[test]
fn disk_tools_are_device_doubts_and_what_loses_no_data_is_safe() {
    let project = Fixture::new(&[]);
    for command in ["/sbin/mkfs.ext4 /dev/sdb1", "format.com D: /q", "crontab -r"] {
        project.assert_unsure(command, DoubtKind::Device);
    }
    for command in ["fdisk -l", "pkill -9 node", "apt remove vim", "docker compose down", "terraform destroy -help"] {
        project.assert_safe(command);
    }
}

#[test]
fn a_users_pack_applies_however_it_was_saved() {
    let mut project = Fixture::new(&[]);
    project.write("../.dsh/safekeep/rules/商店.YML", format!("\u{feff}{}", PACK.replace('\n', "\r\n")));
    project.write("mine.yml", PACK.replace("orders", "users"));
    project.settings.rule_packs = vec![project.path("mine.yml")];
    assert_eq!(problems(&project.settings), []);
    assert!(reason(&project, "shopctl --env prod orders purge").starts_with("会清空订单"));
    project.assert_unsure("shopctl users purge", DoubtKind::Remote);
    project.assert_safe("shopctl orders list");
}

#[test]
fn a_bad_pack_is_reported_and_the_rest_still_apply() {
    let mut project = Fixture::new(&[]);
    project.write("packs/a.yml", "rules: [");
    project.write("packs/b.yml", PACK.replace("when: [orders purge]", "when: [orders]"));
    project.write("packs/c.yml", PACK.replace("version: 1", "version: 2"));
    project.write("packs/d.yml", PACK);
    project.settings.rule_packs = vec![project.path("packs"), project.path("z.yml")];
    let problems = problems(&project.settings);
    let causes = ["not a valid pack", "which it must not", "version must be 1", "cannot be read"];
    assert_eq!(problems.len(), causes.len(), "{problems:?}");
    assert!(problems.iter().zip(causes).all(|(problem, cause)| problem.en.contains(cause)), "{problems:?}");
    project.assert_unsure("shopctl orders purge", DoubtKind::Remote);
    project.assert_safe("shopctl orders list");
}
