# What counts as scratch or as regenerable. The names of trees, output folders and byproducts are in lower case.

# A folder of this name is a dependency or cache tree if one of these files is beside it.
treesByManifest:
  node_modules: [package.json, package-lock.json, pnpm-lock.yaml, yarn.lock]
  bower_components: [bower.json]
  .next: [package.json]
  .nuxt: [package.json]
  .turbo: [package.json]
  .svelte-kit: [package.json]
  .parcel-cache: [package.json]
  .angular: [angular.json]
  .gradle: [build.gradle, build.gradle.kts, settings.gradle, settings.gradle.kts]
  .dart_tool: [pubspec.yaml]
  .tox: [tox.ini, pyproject.toml, setup.cfg]
  .nox: [noxfile.py]
  pods: [Podfile.lock]

# A folder of any name is such a tree if it holds one of these.
markersInside: [CACHEDIR.TAG, pyvenv.cfg]

# All that a virtual environment may hold. With anything else in it, only its `site-packages` is such a tree.
environmentNames:
  [pyvenv.cfg, cachedir.tag, .gitignore, .lock, .ds_store, bin, scripts, lib, lib64, include, share, etc, man]

# Package managers' caches, from the home folder.
homeCaches:
  [.cache, Library/Caches, .npm, .pnpm-store, .local/share/pnpm/store, .yarn/cache, .gradle/caches, .nuget/packages,
   go/pkg/mod, AppData/Local/npm-cache, AppData/Local/pip/cache, AppData/Local/pnpm/store]

# Usual names of build output.
outputFolders:
  [dist, build, _build, out, target, obj, bin, coverage, htmlcov, .nyc_output, .cache, .output, _site, node_modules,
   vendor, .vite, .next, .nuxt, .turbo, .pytest_cache, .mypy_cache, .ruff_cache, .venv, venv, .eggs, cmakefiles,
   storybook-static]

# People keep their own files under these of them, so they take more proof.
ambiguousFolders: [bin, build, out, vendor]

# A folder with one of these is a project.
manifests:
  [package.json, Cargo.toml, pyproject.toml, setup.py, pom.xml, build.gradle, build.gradle.kts, CMakeLists.txt,
   go.mod, Makefile, composer.json, pubspec.yaml]

# Databases, dumps, documents, keys and trained models: work, even among build output.
workExtensions:
  [db, sqlite, sqlite3, duckdb, mdb, accdb, rdb, sql, dump, bak, csv, tsv, jsonl, parquet, doc, docx, xls, xlsx, ppt,
   pptx, odt, ods, wps, pdf, md, psd, ipynb, pem, key, jks, keystore, pt, pth, ckpt, safetensors, h5, pkl, npy]

# What compilers and file managers write, and nobody edits.
byproductExtensions: [pyc, pyo, o, class, tsbuildinfo, gcda, gcno]
byproductNames: [.ds_store, thumbs.db, .eslintcache, .coverage]

# A test makes each example in a repository with a `package.json`, has git ignore `ignored`, and deletes `file`.
examples:
  - { file: node_modules/left-pad/index.js, replaceable: true }
  - { file: docs/node_modules/notes.txt, replaceable: false }
  - { file: env/lib/site.py, with: env/pyvenv.cfg, replaceable: true }
  - { file: app/main.py, with: app/pyvenv.cfg, replaceable: false }
  - { file: lib/python3.12/site-packages/six.py, with: pyvenv.cfg, replaceable: true }
  - { file: ../.npm/_cacache/index, replaceable: true }
  - { file: dist/app.js, ignored: dist, replaceable: true }
  - { file: dist/app.js, replaceable: false }
  - { file: dist/results.csv, ignored: dist, replaceable: false }
  - { file: build/app.js, ignored: build, replaceable: true }
  - { file: a/b/c/d/build/app.js, ignored: build, replaceable: false }
  - { file: src/main.pyc, replaceable: true }
  - { file: Thumbs.db, replaceable: true }
