# Code that is handed to a framework's console or a service's SQL shell. It is only searched, so none is certain.
version: 1
rules:
  - id: artisan-tinker
    programs: [artisan]
    unless: ['--env=testing']
    input:
      when: [tinker]
      pattern: '(?i-u)migrate:(fresh|reset|refresh|rollback)|db:wipe|(::|->)(truncate|delete|forceDelete|destroy|drop\w*)\s*\(|\b(drop\s+(table|schema|database)|truncate\s+\w|delete\s+from)'
      arguments: true
      files: ['*.php']
    host: &project-database
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: false
    reason: &reason
      zh: 会执行可能删除数据库中数据的代码
      en: it runs code that may delete data from the database
    safer: &safer
      zh: 先导出备份，并统计受影响的记录数
      en: Take a dump first, and count the records that it affects
    match:
      - php artisan tinker --execute="Artisan::call('migrate:fresh');"
      - php artisan tinker <<< User::truncate();
    notMatch:
      - php artisan tinker --execute="echo User::count();"
      - php artisan help db:wipe

  - id: rails-runner
    programs: [rails]
    unless: ['--sandbox|-e=test|--environment=test', '... RAILS_ENV=test']
    input:
      when: [runner|r|console|c|dbconsole|db]
      pattern: '(?i-u)[.:](delete_all|destroy_all|delete_by|destroy_by|destroy|update_all|truncate\w*_tables?|drop_table|drop_database|drop_current|purge\w*)\b|\.truncate\(\s*[:\x22\x27a-z]|db:(drop|reset|purge|schema:load)|\b(drop\s+(table|schema|database)|truncate\s+\w|delete\s+from)'
      arguments: true
      files: ['*.rb']
    host: *project-database
    certain: false
    reason: *reason
    safer: *safer
    match:
      - bin/rails runner 'User.delete_all'
      - rails c <<< Order.find_each(&:destroy)
    notMatch:
      - rails runner 'puts User.last.name.truncate(20)'
      - rails runner -e test 'User.delete_all'

  - id: python-shells
    programs: [manage.py, django-admin, django, flask]
    input:
      when: [shell|shell_plus|dbshell]
      pattern: '(?i-u)\.(delete|_raw_delete|drop_all|delete_model)\s*\(|call_command\(\s*[\x22\x27](flush|reset_db)|\b(drop\s+(table|schema|database)|truncate\s+\w|delete\s+from)'
      arguments: true
    host: *project-database
    certain: false
    reason: *reason
    safer: *safer
    match:
      - python manage.py shell -c 'User.objects.all().delete()'
      - flask shell <<< db.drop_all()
    notMatch:
      - python manage.py shell -c 'print(User.objects.count())'
      - python manage.py test

  - id: ecto
    programs: [mix, iex]
    input:
      pattern: '(?i-u)Repo\.delete|:down\b|\b(drop\s+(table|schema|database)|truncate\s+\w|delete\s+from)'
      options: ['-e', '--eval']
    host: *project-database
    certain: false
    reason: *reason
    safer: *safer
    match:
      - mix run -e 'Shop.Repo.delete_all(Shop.User)'
    notMatch:
      - mix run -e 'Shop.Repo.all(Shop.User)'

  - id: inline-drivers
    programs: [php, ruby]
    input:
      when: ['-r|-e']
      pattern: '(?i-u)(exec|execute|query)\s*\(?\s*[\x22\x27]\s*(drop\s+(table|schema|database)|truncate\s+\w|delete\s+from)'
      arguments: true
    host: *project-database
    certain: false
    reason: *reason
    safer: *safer
    match:
      - php -r '(new PDO(getenv("DSN")))->exec("DROP TABLE users");'
    notMatch:
      - php -r 'echo "DROP TABLE users";'

  - id: hosted-sql
    programs: [console, wrangler, supabase, heroku, turso, pscale, wp, bq]
    unless: ['--local|--dry_run|--dry-run']
    input:
      when: ['dbal:run-sql|doctrine:query:sql|doctrine:query:dql|pg:psql|psql|query|shell', 'd1 execute', 'db query|shell']
      pattern: '(?i-u)\b(drop\s+(table|schema|database|column)|truncate\s+\w|delete\s+from)'
      arguments: true
      files: ['*.sql']
    host:
      options: ['--app', '-a', '--db-url', '--project_id']
    certain: false
    reason: *reason
    safer: *safer
    match:
      - wrangler d1 execute shop --remote --command 'DROP TABLE users'
      - php bin/console dbal:run-sql 'DELETE FROM users'
      - heroku pg:psql -a shop -c 'TRUNCATE orders'
    notMatch:
      - wrangler d1 execute shop --remote --command 'SELECT 1'
