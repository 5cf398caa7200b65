# Tools that empty a folder or replace a file. What they destroy is measured, so they raise no doubt of their own.
# A converter's routine output has no rule: the receipt reports it if someone's work went.
version: 1
rules:
  - id: create-vite
    programs: [create-vite]
    when: ['--overwrite']
    unless: ['--overwrite=ignore|--overwrite=no|-h']
    local: { effect: empties, operand: 1, valued: ['-t', '--template'], default: [vite-project], keeps: [.git] }
    match: [create-vite . --overwrite, create-vite --template vue shop --overwrite]
    notMatch: [create-vite shop --template vue, create-vite . --overwrite ignore]

  - id: forced-starters
    programs: [create-vue, create-tauri-app]
    when: ['--force|-f']
    local:
      effect: empties
      operand: 1
      valued: ['-t', '--template', '-m', '--manager', '--identifier', '--tauri-version']
      keeps: [.git]
    match: [create-vue --ts --force shop, create-tauri-app shop -f -m npm]
    notMatch: [create-vue --ts shop]

  - id: forced-projects
    programs: [vue, laravel]
    when: ['create|new --force|-f']
    unless: ['--merge']
    local:
      effect: empties
      operand: 2
      valued: ['-p', '--preset', '-i', '--inlinePreset', '-m', '--packageManager', '-r', '--registry', '--database', '--using']
    match: [vue create -d -f shop, laravel new shop --force]
    notMatch: [vue create shop, laravel new shop]

  - id: giget
    programs: [giget]
    when: ['--force-clean|--forceClean']
    local: { effect: empties, operand: 2, valued: ['--auth', '--registry'] }
    match: [giget gh:me/starter shop --force-clean]
    notMatch: [giget gh:me/starter shop]

  - id: environments
    programs: [venv, virtualenv]
    when: ['--clear']
    local: { effect: empties, operand: 1, onwards: true, valued: ['--prompt', '-p', '--python'] }
    match: [python -m venv --clear data, virtualenv -p python3 --clear env]
    notMatch: [python -m venv .venv]

  - id: uv-environment
    programs: [uv]
    when: ['venv --clear|-c']
    unless: [run]
    local: { effect: empties, operand: 2, valued: ['--prompt', '-p', '--python'], default: [.venv] }
    match: [uv venv --clear data]
    notMatch: [uv venv, uv run python -c pass]

  - id: cleaned-output
    programs: [vite, webpack, babel, hugo, tsup]
    when: ['--emptyOutDir|--output-clean|--delete-dir-on-start|--cleanDestinationDir|--clean']
    local: { effect: empties, options: ['--outDir', '--output-path', '--out-dir', '--destination', '-d'], keeps: [.git] }
    match: [vite build --outDir ../site --emptyOutDir, hugo --cleanDestinationDir -d docs]
    notMatch: [vite build, vite build --outDir ../site, tsup --clean]

  - id: site-builders
    programs: [mkdocs, jekyll]
    when: [build]
    unless: ['--dirty']
    local: { effect: empties, options: ['-d', '--site-dir', '--destination'], keeps: [.git] }
    match: [mkdocs build -d notes, jekyll build --destination=notes]
    notMatch: [mkdocs build, mkdocs serve]

  - id: starters-in-place
    programs: [create-react-router, create-remix, create-nuxt, create-nuxt-app, create-rsbuild, create-rspack, create-electron-app, express, express-generator]
    when: ['--force|-f|--overwrite|--overwrite-dir|--override']
    local: { effect: overwrites, options: ['--dir'], operand: 1, valued: ['-t', '--template', '--view'], default: [.] }
    match: [create-react-router . --overwrite, express --force --view pug shop]
    notMatch: [create-react-router shop]

  - id: projects-in-place
    programs: [rails, nuxi, nuxt, jekyll, flutter, sv, ng]
    when: ['new|init|create --force|-f|--overwrite|--no-dir-check']
    unless: ['--pretend|--dry-run|--skip']
    local:
      effect: overwrites
      options: ['--directory']
      operand: 2
      valued: ['-d', '--database', '-t', '--template', '--org', '--platforms', '--project-name', '--types']
      default: [.]
    match: [rails new . --force, nuxi init shop --force, flutter create --overwrite .]
    notMatch: [rails new shop, flutter create ., rails db:create]

  - id: templates-in-place
    programs: [degit, tiged, giget]
    when: ['--force|-f']
    local: { effect: overwrites, operand: 2, valued: ['--mode', '--auth'], default: [.] }
    match: [degit me/starter --force, giget gh:me/starter shop --force]
    notMatch: [degit me/starter shop]

  - id: named-templates-in-place
    programs: [copier, hugo, vercel, vc]
    when: ['copy --force|-f|--overwrite|-w', 'new site|project --force|-f', 'init --force|-f']
    unless: ['--pretend']
    local: { effect: overwrites, operand: 3, valued: ['-d', '--data', '-r', '--vcs-ref', '--format'] }
    match: [copier copy --overwrite gh:me/starter ., hugo new site . --force]
    notMatch: [copier copy gh:me/starter shop, hugo new site shop]

  - id: dotnet-new
    programs: [dotnet]
    when: ['new --force']
    unless: ['--dry-run', 'new install|gitignore|editorconfig|globaljson|tool-manifest']
    local: { effect: overwrites, options: ['-o', '--output', '-n', '--name'], default: [.] }
    match: [dotnet new console --force, dotnet new webapi -o shop --force]
    notMatch: [dotnet new console, dotnet build --force]

  - id: shadcn
    programs: [shadcn, shadcn-ui, shadcn-vue]
    when: ['add --overwrite|-o']
    local: { effect: overwrites, options: ['-p', '--path'], default: [components/ui, src/components/ui] }
    match: [shadcn add button --overwrite]
    notMatch: [shadcn add button]

  - id: vercel-env
    programs: [vercel, vc]
    when: [env pull]
    unless: ['-h']
    local:
      effect: replaces
      operand: 3
      valued: ['--environment', '--git-branch', '-t', '--token', '-S', '--scope', '--cwd', '--id']
      default: [.env.local]
    match: [vercel env pull, vercel env pull --environment preview .env]
    notMatch: [vercel env ls, vercel pull]

  - id: eas-env
    programs: [eas, eas-cli]
    when: ['env:pull']
    local: { effect: replaces, options: ['--path'], default: [.env.local] }
    match: [eas env:pull --environment development]
    notMatch: [eas env:list]

  - id: dotenv-vault
    programs: [dotenv-vault]
    when: [pull]
    local: { effect: replaces, operand: 3, valued: ['-m', '--dotenvMe'], default: [.env] }
    match: [dotenv-vault pull]
    notMatch: [dotenv-vault push]

  - id: doppler
    programs: [doppler]
    when: [secrets download]
    unless: ['--no-file']
    local: { effect: replaces, operand: 3, valued: ['--format', '-p', '--project', '-c', '--config'] }
    match: [doppler secrets download --format env .env]
    notMatch: [doppler secrets download --no-file]

  - id: secret-exports
    programs: [op, infisical]
    when: ['inject|read|export']
    local: { effect: replaces, options: ['-o', '--out-file', '--output-file'] }
    match: [op inject -f -i .env.tpl -o .env, infisical export --output-file=.env]
    notMatch: [op inject -i .env.tpl]

  - id: prisma-pull
    programs: [prisma]
    when: ['db pull --force']
    unless: ['--print']
    local: { effect: replaces, options: ['--schema'], default: [prisma/schema.prisma] }
    match: [prisma db pull --force]
    notMatch: [prisma db pull]

  - id: ssh-keygen
    programs: [ssh-keygen]
    when: ['']
    unless: ['-y|-l|-p|-c|-e|-i|-r|-s|-k|-A|-B|-D|-F|-H|-K|-L|-M|-Q|-R|-Y']
    local: { effect: replaces, options: ['-f'] }
    match: [ssh-keygen -t ed25519 -N '' -f id_ed25519, ssh-keygen -qf key]
    notMatch: [ssh-keygen -lf key, ssh-keygen -y -f key, ssh-keygen -R web -f known_hosts]

  - id: openssl-keys
    programs: [openssl]
    when: [genrsa|genpkey|gendsa|rand, 'ecparam -genkey']
    local: { effect: replaces, options: ['-out'] }
    match: [openssl genrsa -out server.key 2048]
    notMatch: [openssl x509 -in a.pem -out a.der, openssl rand -hex 16]

  - id: openssl-requests
    programs: [openssl]
    when: [req]
    local: { effect: replaces, options: ['-keyout'] }
    match: [openssl req -x509 -newkey rsa:2048 -keyout server.key -out server.crt]
    notMatch: [openssl req -new -key server.key -out server.csr]

  - id: wallet-keys
    programs: [solana-keygen]
    when: ['new|recover --force|-f']
    unless: ['--no-outfile']
    local: { effect: replaces, options: ['-o', '--outfile'], default: ['~/.config/solana/id.json'] }
    match: [solana-keygen new --force]
    notMatch: [solana-keygen new, solana-keygen pubkey]
