# How requests and scripts destroy data on a server. A library is named by the first part of its module's name.

# A server on one of these ports of this machine is a store of data, and no project's own: Docker, CouchDB, Qdrant,
# Meilisearch, Typesense, Vault, Consul, Solr and Elasticsearch.
storePorts: ['2375', '5984', '6333', '7700', '8108', '8200', '8500', '8983', '9200']

httpClients: [requests, httpx, aiohttp, urllib, urllib3, http, https, fetch, node-fetch, axios, got, ky, superagent, undici]

# Once a script has called one of `libraries`, it is taken to talk to a server. Unless the script gives an address,
# it is in one of `variables`. A call of one of `erasers` destroys data, and so does one of `bareErasers` that is given
# nothing, since a table of pandas has a `drop` too. The first argument of one of `queries` is read as SQL; the empty
# name is a client that is called itself, as a template's tag is.
drivers:
  - libraries:
      [psycopg, psycopg2, psycopg_pool, asyncpg, pg8000, pymysql, MySQLdb, mysql, mysql2, mariadb, aiomysql, asyncmy,
       pyodbc, pymssql, oracledb, cx_Oracle, clickhouse_driver, clickhouse_connect, snowflake, sqlalchemy, sqlmodel,
       flask_sqlalchemy, django, peewee, databases, supabase, pg, pg-promise, postgres, mssql, knex, sequelize, typeorm,
       drizzle-orm, '@prisma', '@neondatabase', '@planetscale', '@supabase']
    variables: [DATABASE_URL, DB_URL, POSTGRES_URL, DB_HOST, DATABASE_HOST, POSTGRES_HOST, MYSQL_HOST, PGHOST, SUPABASE_URL]
    queries:
      ['', execute, executemany, exec, exec_driver_sql, execute_sql, text, SQL, sql, query, raw, unsafe, none, run,
       command, fetch, $executeRaw, $executeRawUnsafe, $queryRaw, $queryRawUnsafe]
    erasers: [drop_all, drop_tables, drop_database, dropDatabase, dropTable, dropTableIfExists, dropAllTables, dropSchema, deleteMany]
    bareErasers: [drop, truncate, delete, del]
  - libraries: [pymongo, motor, mongoengine, mongodb, mongoose]
    variables: [MONGODB_URI, MONGO_URI, MONGO_URL, DATABASE_URL]
    erasers: [drop_database, drop_collection, delete_many, delete_one, dropDatabase, dropCollection, deleteMany, deleteOne]
    bareErasers: [drop]
  - libraries: [redis, ioredis, valkey]
    variables: [REDIS_URL, REDIS_HOST]
    erasers: [flushall, flushdb, flushAll, flushDb]
  - libraries: [boto3, '@aws-sdk']
    variables: [AWS_ENDPOINT_URL]
    erasers:
      [delete_bucket, delete_object, delete_objects, delete_table, delete_db_instance, delete_volume, delete_snapshot,
       DeleteBucketCommand, DeleteObjectCommand, DeleteObjectsCommand, DeleteTableCommand]
    bareErasers: [delete]
