// `npm run fuzz -- LANGUAGE [SECONDS]`: fuzzes the analysis of bash, pwsh, powershell, cmd or make with cargo-fuzz.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './run.js'

const [language = 'bash', seconds = '600'] = process.argv.slice(2)
const corpus = join(root, 'fuzz', 'corpus', language)

/** @type {Record<string, string[]>} */
const SEEDS = {
  cmd: [
    'set "d=notes" && rd /s /q "%d%" || del /f *.md 2>nul',
    'setlocal enabledelayedexpansion\r\nfor /f "tokens=1" %%a in (\'dir /b\') do (set x=%%~nxa & del !x:~0,3!)',
    'if exist .env (move /y .env ^& "a b") else call :end %1\r\n:end\r\ngoto :eof',
  ],
  make: [
    'OUT ?= notes\nALL := $(patsubst %.md,%.txt,$(wildcard $(OUT)/*))\nclean: a\n\t-@rm -rf $(ALL) $$HOME/x $@\na:\n\t$(MAKE) -C . clean',
    'ifeq ($(A),1)\ndefine B\nrm $(1)\nendef\nelse\ninclude Makefile\nendif\n%.o: %.c ; $(call B,$<) $(foreach f,a b,$(f:a=b))',
  ],
}

/** @type {{ shell: string, command: string }[]} */
const cases = readFileSync(join(root, 'bench', 'accuracy', 'cases.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
const shell = language === 'powershell' ? 'pwsh' : language
const seeds = SEEDS[language] ?? cases.filter((one) => one.shell === shell).map((one) => one.command)
mkdirSync(corpus, { recursive: true })
for (const [index, seed] of seeds.entries()) writeFileSync(join(corpus, `seed-${index}`), seed)

// Without a sanitizer, cargo-fuzz works on stable Rust.
const limits = [`-max_total_time=${seconds}`, '-max_len=1024', '-timeout=20', '-rss_limit_mb=4096']
run('cargo', ['fuzz', 'run', '--sanitizer=none', 'analyse', corpus, '--', ...limits], {
  env: { ...process.env, FUZZ_LANGUAGE: language },
})
