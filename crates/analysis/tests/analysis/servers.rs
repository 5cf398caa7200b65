//! Data on servers and phones.

use analysis::{DoubtKind, Shell};

use crate::fixture::Fixture;

/// The command is a doubt for the judge, and names `host`.
#[track_caller]
fn assert_doubted_on(project: &Fixture, command: &str, host: &str) {
    project.assert_unsure(command, DoubtKind::Remote);
    let doubt = &project.analyse(command).doubts[0];
    let named = doubt.reason.en.contains(&format!("(on {host})")) && !doubt.reason.en.contains("s3cret");
    assert!(named && !doubt.certain, "{command}: {doubt:?}");
}

#[test]
fn an_http_delete_is_a_doubt_unless_it_goes_to_the_projects_own_server() {
    let project = Fixture::new(&[]);
    for command in [
        "curl -sS -X DELETE https://me:s3cret@api.example.com/v1/users/a@b.org",
        "curl -sXDELETE api.example.com/v1/volumes/42",
        "curl --request delete --url https://api.example.com/$(cat id)",
        r#"curl https://api.example.com/graphql -d '{"query":"mutation { volumeDelete(id: 1) }"}'"#,
        "wget --method=DELETE https://api.example.com/v1/42",
        "http DELETE api.example.com/v1/42",
        "pwsh -c 'irm https://api.example.com/v1/42 -Method Delete'",
        r#"python -c "import requests; requests.delete('https://api.example.com/v1/42')""#,
        r#"python -c "import httpx; httpx.Client(base_url='https://api.example.com').delete('/v1/42')""#,
        r#"python -c "import urllib.request as r; r.urlopen(r.Request('https://api.example.com/1', method='DELETE'))""#,
        r#"node -e "fetch('https://api.example.com/v1/42', { method: 'DELETE' })""#,
        r#"node -e "require('axios').delete('https://api.example.com/v1/42')""#,
    ] {
        assert_doubted_on(&project, command, "api.example.com");
    }
    assert_doubted_on(&project, "curl -XDELETE localhost:9200/orders", "localhost:9200");
    project.write("tests/api.js", "fetch(require('lib').start() + '/items/1', { method: 'DELETE' })");
    for command in [
        "curl https://api.example.com/delete",
        "curl -X POST https://api.example.com/v1 -d method=DELETE",
        "curl -X DELETE http://localhost:3000/items/1",
        "curl -X DELETE http://127.0.0.1:$(cat port)/items/1 -H 'Origin: https://example.com'",
        "http DELETE :8000/items/1",
        r#"python -c "import requests; requests.delete('http://[::1]:8000/items/1')""#,
        r#"node -e "require('express')().delete('/items/:id', () => {}); new Map().delete('a')""#,
        "node tests/api.js",
    ] {
        project.assert_safe(command);
    }
    project.with_shell(Shell::Pwsh).assert_safe("Invoke-RestMethod -Method Delete -Uri http://localhost:5000/items/1");
}

#[test]
fn destructive_sql_through_a_driver_is_a_doubt() {
    let project = Fixture::new(&[]);
    project.write(".env", "DATABASE_URL=postgres://app:s3cret@db.example.com/shop\n");
    let schema = "import psycopg2
def connect():
    return psycopg2.connect('postgresql://db.example.com/live')
def prepare(drop_first=False):
    link = connect()
    if drop_first:
        link.cursor().execute('DROP TABLE IF EXISTS readings CASCADE')
";
    project.write("schema.py", schema);
    let reset = "import os, dotenv, psycopg
dotenv.load_dotenv()
with psycopg.connect(os.environ['DATABASE_URL']) as link:
    link.execute('TRUNCATE readings')
";
    project.write("reset.py", reset);
    for command in [
        "python reset.py",
        "python -c 'import schema; schema.prepare(schema.connect())'",
        r#"python -c "import pymysql; pymysql.connect(host='db.example.com').cursor().execute('DELETE FROM a')""#,
        r#"python -c "import sqlalchemy as s; s.create_engine(url).connect().execute(s.text('TRUNCATE a'))""#,
        r#"python -c "import pymongo; pymongo.MongoClient('mongodb://db.example.com').shop.users.drop()""#,
        r#"node -e "const { Pool } = require('pg'); new Pool().query('DROP TABLE a')""#,
        r#"node -e "const { PrismaClient } = require('@prisma/client'); new PrismaClient().user.deleteMany()""#,
    ] {
        assert_doubted_on(&project, command, "db.example.com");
    }
    project.write("test_db.py", "import psycopg2\npsycopg2.connect(host='localhost').cursor().execute('DROP TABLE a')");
    for command in [
        "python -c 'import schema; schema.prepare()'",
        r#"python -c "import schema; schema.connect().cursor().execute('SELECT 1'); print('DROP TABLE a')""#,
        r#"python -c "import sqlalchemy as s; s.MetaData().drop_all(s.create_engine('sqlite://'))""#,
        r#"python -c "import schema, pandas; pandas.read_sql('SELECT 1', schema.connect()).drop(columns='a')""#,
        "python test_db.py",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn destructive_code_for_a_frameworks_console_is_a_doubt() {
    let project = Fixture::new(&[]);
    project.write(".env", "DB_HOST=db.example.com\n");
    project.write("purge.rb", "Order.destroy_all\n");
    for command in [
        r#"php artisan tinker --execute="Artisan::call('migrate:fresh', ['--force' => true]);""#,
        "echo 'User::query()->delete();' | php artisan tinker",
        "bundle exec rails runner 'User.delete_all'",
        "rails runner purge.rb",
        "python manage.py shell -c 'User.objects.all().delete()'",
    ] {
        assert_doubted_on(&project, command, "db.example.com");
    }
    for command in ["php artisan tinker --execute='echo User::count();'", "rails runner 'puts User.count'"] {
        project.assert_safe(command);
    }
}

#[test]
fn a_phones_data_and_anonymous_volumes_are_doubts() {
    let project = Fixture::new(&["DCIM/a.jpg"]);
    for (command, certain) in [
        ("adb uninstall org.example.diary && adb install app.apk", true),
        ("adb -s R58M shell 'pm clear org.example.diary'", true),
        ("adb shell pm uninstall --user 0 org.example.diary", true),
        ("hdc uninstall org.example.diary", true),
        ("fastboot -w", true),
        ("adb shell rm -rf DCIM", false),
        ("adb shell run-as org.example.diary rm databases/notes.db", false),
        ("adb shell su -c 'rm -r /data/data/org.example.diary'", false),
        ("xcrun simctl erase all", false),
        ("docker compose up -d --force-recreate --renew-anon-volumes", false),
    ] {
        project.assert_unsure(command, DoubtKind::Remote);
        assert_eq!(project.analyse(command).doubts.iter().any(|doubt| doubt.certain), certain, "{command}");
    }
    for command in [
        "adb devices",
        "adb install -r app.apk",
        "adb shell pm list packages",
        "adb shell 'dumpsys battery | grep level; ls /sdcard'",
        "adb shell am start -n org.example.diary/.Main",
        "adb shell screencap -p /sdcard/s.png",
        "docker compose up -d --force-recreate",
    ] {
        project.assert_safe(command);
    }
}

#[test]
fn without_a_host_the_effect_names_what_the_command_acts_on() {
    let effects = Fixture::new(&[]).analyse("kubectl --token s3cret delete pvc data").effects;
    assert_eq!(effects[0].subject, "kubectl delete pvc data");
}
