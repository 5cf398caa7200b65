version: 1
rules:
  - id: prisma
    programs: [prisma]
    when:
      - migrate reset
      - db push --force-reset|--accept-data-loss
    input:
      pattern: '(?i)\b(drop\s+(table|schema|database|column)|truncate\s|delete\s+from)'
      files: ['*.sql']
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会重置数据库或删除不符合新结构的数据
      en: it resets the database, or drops the data that does not fit the new schema
    safer:
      zh: 先导出备份，或用 prisma migrate dev --create-only 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with prisma migrate dev --create-only
    match:
      - prisma db push --force-reset
      - prisma migrate reset -f
      - pnpm exec prisma db push --accept-data-loss
      - prisma db execute --stdin <<< DROP TABLE users
    notMatch:
      - prisma db push
      - prisma migrate deploy
      - prisma migrate reset --help

  - id: rails
    programs: [rails, rake]
    when:
      - '... db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:structure:load|db:setup|db:seed:replant|db:rollback*|db:migrate:reset|db:migrate:down*|db:migrate:redo*'
    unless:
      - '... RAILS_ENV=test'
      - '-T|-D|-n|--dry-run'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain:
      - '... db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:seed:replant|db:rollback*|db:migrate:reset|db:migrate:down*|db:migrate:redo*'
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先导出备份，或用 rails db:migrate 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with rails db:migrate
    match:
      - bin/rails db:drop db:create
      - bundle exec rake db:create db:schema:load
    notMatch:
      - rails db:migrate
      - rails db:reset RAILS_ENV=test
      - rake -T db:drop

  - id: django
    programs: [manage.py, django-admin, django]
    when:
      - flush|reset_db|reset_schema
      - migrate * zero
    unless:
      - '--fake|--plan|--dry-run|-h'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会清空或重建数据库，现有数据全部丢失
      en: it empties or rebuilds the database, and all its data is lost
    safer:
      zh: 先导出备份，或用 manage.py migrate 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with manage.py migrate
    match:
      - python manage.py flush --noinput
      - python3 -m django migrate shop zero
    notMatch:
      - python manage.py migrate
      - python manage.py sqlflush
      - python manage.py migrate shop zero --fake

  - id: alembic
    programs: [alembic, flask]
    when:
      - downgrade
      - db downgrade
    unless:
      - '--sql|-h'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先用 downgrade --sql 查看影响，并做好备份
      en: See what it affects with downgrade --sql, and take a backup first
    match:
      - alembic downgrade -1
      - alembic -c app.ini downgrade base
      - flask db downgrade
    notMatch:
      - alembic upgrade head
      - alembic downgrade b:a --sql

  - id: flyway
    programs: [flyway, liquibase, mvn, mvnw, gradle, gradlew]
    when:
      - '... flyway:clean|flyway:undo|flywayClean|flywayUndo|liquibase:dropAll|liquibase:rollback|dropAll|drop-all'
    unless:
      - '--dry-run'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先导出备份，或用 migrate 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with migrate
    match:
      - mvn compile flyway:clean
      - './gradlew flywayClean'
      - liquibase drop-all
    notMatch:
      - mvn clean
      - gradle flywayClean --dry-run

  - id: flyway-clean
    programs: [flyway, liquibase]
    when:
      - '... clean|undo|rollback|rollback-count|rollbackCount|rollback-to-date|rollbackToDate'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [FLYWAY_URL, LIQUIBASE_COMMAND_URL]
    certain: true
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先导出备份，或用 migrate 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with migrate
    match:
      - flyway -url=jdbc:postgresql://db/shop clean
      - liquibase rollback-count 1
    notMatch:
      - flyway migrate
      - liquibase rollback-sql v1

  - id: node-migrations
    programs: [knex, sequelize, sequelize-cli, typeorm, typeorm-ts-node-commonjs, typeorm-ts-node-esm, mikro-orm, drizzle-kit, node-pg-migrate, db-migrate, ace]
    when:
      - migrate:rollback|migrate:down
      - db:drop|db:migrate:undo*|db:seed:undo*|db:wipe|db:truncate
      - schema:drop|schema:fresh|migration:revert|migration:down|migration:fresh|migration:rollback|migration:reset|migration:refresh
      - push --force
      - down|reset|redo
    unless:
      - '--dry-run|--dump|--fake'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先导出备份，或新增一个向前的迁移
      en: Take a dump first, or add a migration that goes forward
    match:
      - knex migrate:rollback --all
      - sequelize-cli db:migrate:undo:all
      - typeorm -d source.js schema:drop
      - drizzle-kit push --force
    notMatch:
      - knex migrate:latest
      - sequelize db:migrate
      - typeorm schema:log
      - drizzle-kit generate

  - id: artisan
    programs: [artisan, sail]
    when:
      - '... migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe'
    unless:
      - '--pretend|-h'
      - help
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先导出备份，或用 artisan migrate 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with artisan migrate
    match:
      - php artisan migrate:fresh --seed
      - sail artisan db:wipe
    notMatch:
      - php artisan migrate
      - php artisan migrate:rollback --pretend

  - id: doctrine
    programs: [console]
    when:
      - doctrine:database:drop|doctrine:schema:drop|d:d:d --force|-f
      - doctrine:fixtures:load
    unless:
      - '--append|--dry-run'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会清空或重建数据库，现有数据全部丢失
      en: it empties or rebuilds the database, and all its data is lost
    safer:
      zh: 先导出备份，或用 doctrine:migrations:migrate 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with doctrine:migrations:migrate
    match:
      - php bin/console doctrine:database:drop --force
      - bin/console doctrine:fixtures:load
    notMatch:
      - php bin/console doctrine:schema:drop --dump-sql
      - bin/console doctrine:fixtures:load --append

  - id: entity-framework
    programs: [dotnet, dotnet-ef]
    when:
      - ef database drop
      - ef database update 0
      - database drop
      - database update 0
    unless:
      - '--dry-run'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会清空或重建数据库，现有数据全部丢失
      en: it empties or rebuilds the database, and all its data is lost
    safer:
      zh: 先导出备份，或用 dotnet ef migrations add 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with dotnet ef migrations add
    match:
      - dotnet ef database drop -f
      - dotnet ef database update 0
    notMatch:
      - dotnet ef database update
      - dotnet ef database drop --dry-run

  - id: supabase
    programs: [supabase]
    when:
      - db reset
      - migration down
      - projects|branches delete
      - storage rm
      - stop --no-backup
    host:
      options: ['--db-url', '--project-ref']
    certain: true
    reason:
      zh: 会重置数据库，或删除项目、分支或存储中的数据
      en: it resets the database, or deletes a project, a branch or stored files
    safer:
      zh: 先导出备份，或用 supabase migration up 保留数据地变更结构
      en: Take a dump first, or change the schema and keep the data with supabase migration up
    match:
      - supabase db reset --linked
      - supabase stop --no-backup
    notMatch:
      - supabase db push
      - supabase stop

  - id: other-migrations
    programs: [mix, diesel, sqlx, goose, dbmate, migrate, atlas]
    when:
      - ecto.drop|ecto.reset|ecto.rollback
      - database reset|drop
      - migration|migrate revert|redo|down
      - schema clean
      - down|down-to|drop|reset|redo|rollback
    unless:
      - '--dry-run'
    host:
      options: ['--url', '--db-url', '--database-url', '--connection', '--connection-string', '--host', '-url', '-database']
      variables: [DATABASE_URL, DB_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST]
      dotenv: true
    certain: true
    reason:
      zh: 会回滚迁移或重置数据库，相关表和列中的数据随之丢失
      en: it reverts migrations or resets the database, and the data in their tables and columns is lost
    safer:
      zh: 先导出备份，或新增一个向前的迁移
      en: Take a dump first, or add a migration that goes forward
    match:
      - mix ecto.reset
      - diesel database reset
      - migrate -path db -database postgres://db/shop down
      - dbmate drop
    notMatch:
      - mix test
      - sqlx migrate run
      - goose up
