version: 1
rules:
  - id: dropdb
    programs: [dropdb, pg_dropcluster, dropuser]
    when:
      - '*'
    host:
      options: ['-h', '--host']
      variables: [PGHOST]
    certain: true
    reason:
      zh: 会删除整个数据库、集群或角色
      en: it drops a whole database, cluster or role
    safer:
      zh: 先用 pg_dump 导出备份
      en: Take a dump with pg_dump first
    match:
      - dropdb -h db shop
    notMatch:
      - dropdb --help

  - id: pg-restore
    programs: [pg_restore]
    when:
      - '-c|--clean -d|--dbname'
    host:
      options: ['-h', '--host']
      variables: [PGHOST]
    certain: true
    reason:
      zh: 会先删除现有的表再恢复
      en: it drops the existing tables before it restores
    safer:
      zh: 恢复到一个新建的数据库
      en: Restore into a new database
    match:
      - pg_restore --clean -d shop shop.dump
    notMatch:
      - pg_restore -d shop shop.dump
      - pg_restore -c -f out.sql shop.dump

  - id: mysqladmin
    programs: [mysqladmin, mariadb-admin]
    when:
      - '... drop'
    host:
      options: ['-h', '--host']
      variables: [MYSQL_HOST]
    certain: true
    reason:
      zh: 会删除整个数据库
      en: it drops a whole database
    safer:
      zh: 先用 mysqldump 导出备份
      en: Take a dump with mysqldump first
    match:
      - mysqladmin -u root -f drop shop
    notMatch:
      - mysqladmin status

  - id: redis
    programs: [redis-cli, valkey-cli, keydb-cli]
    when:
      - flushall|flushdb|del|unlink|hdel|xtrim|ltrim
      - shutdown nosave
      - replicaof|slaveof
    unless:
      - replicaof|slaveof no one
    input:
      pattern: '(?im)^\s*(flushall|flushdb|del|unlink)\b'
    host:
      options: ['-h', '-u']
    certain: true
    reason:
      zh: 会删除 Redis 中的键
      en: it deletes keys from Redis
    safer:
      zh: 先用 --scan 查看这些键，并用 --rdb 保存快照
      en: List the keys with --scan, and save a snapshot with --rdb first
    match:
      - redis-cli -h cache -n 2 FLUSHDB
      - redis-cli del cart:1
      - redis-cli <<< flushall
    notMatch:
      - redis-cli get flushall
      - redis-cli --scan
      - redis-cli replicaof no one

  - id: mongodb
    programs: [mongosh, mongo]
    input:
      pattern: '\.(drop|dropDatabase|deleteMany|deleteOne|remove|findOneAndDelete|updateMany|replaceOne)\s*\('
      options: ['--eval']
      files: ['*.js']
    host:
      options: ['--host', '-h', '--uri']
    certain: true
    reason:
      zh: 会删除 MongoDB 的数据库、集合或文档
      en: it drops a MongoDB database or collection, or deletes documents
    safer:
      zh: 先用 mongodump 导出备份，并用 countDocuments 确认范围
      en: Take a dump with mongodump first, and check the filter with countDocuments
    match:
      - mongosh shop --eval 'db.dropDatabase()'
      - mongosh <<< db.users.deleteMany({})
    notMatch:
      - mongosh --eval 'db.users.find()'
      - mongosh --eval 'db.users.dropIndex(1)'

  - id: mongorestore
    programs: [mongorestore, mongoimport]
    when:
      - '--drop'
    unless:
      - '--dryRun'
    host:
      options: ['--host', '-h', '--uri']
    certain: true
    reason:
      zh: 会先删除现有的集合再导入
      en: it drops the existing collections before it imports
    safer:
      zh: 导入到一个新的数据库
      en: Import into a new database
    match:
      - mongorestore --drop dump
    notMatch:
      - mongorestore dump
      - mongorestore --drop --dryRun dump

  - id: other-stores
    programs: [etcdctl, influx, rabbitmqctl, kafka-topics, kafka-topics.sh, kafka-delete-records.sh, turso, pscale, neonctl]
    when:
      - del|delete|reset|force_reset|purge_queue|delete_queue|delete_vhost
      - bucket|database|db|branch|branches|databases|projects delete|destroy
      - '--delete|--offset-json-file'
    host:
      options: ['--endpoints', '--bootstrap-server', '--host']
    certain: true
    reason:
      zh: 会删除服务中存储的数据
      en: it deletes data that the service stores
    safer:
      zh: 先导出数据或创建快照
      en: Export the data or take a snapshot first
    match:
      - etcdctl del --prefix /
      - kafka-topics.sh --delete --topic orders
      - turso db destroy shop
    notMatch:
      - etcdctl get /
      - kafka-topics.sh --list

  # What is typed into a terminal is read as a shell's, although a database's console may be open there.
  - id: typed-sql
    programs: [drop, truncate]
    when: ['table|database|schema *']
    certain: true
    reason:
      zh: 在数据库控制台里会删除整张表或整个数据库
      en: in a database's console it drops a whole table or database
    safer:
      zh: 先导出备份
      en: Take a dump first
    match: [DROP TABLE users, truncate table orders]
    notMatch: [truncate -s 0 app.log]

  - id: typed-delete
    programs: [delete]
    when: ['from *']
    certain: false
    reason:
      zh: 在数据库控制台里会删除记录
      en: in a database's console it deletes rows
    safer:
      zh: 先用 SELECT 确认会删除哪些记录
      en: Check with a SELECT which rows would go
    match: [DELETE FROM users]
    notMatch: [delete notes]
