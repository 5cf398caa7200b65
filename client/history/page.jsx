// A file's history: find a path, then see its versions. It is a page of the settings, and a view of the timeline.

import { useState } from 'react'
import { SearchBox } from '../controls.jsx'
import { useLiveAnswer } from '../live.js'
import { t } from '../locale.js'
import { Empty, Icon, Loaded, openSession, Select, Tag } from '../parts.jsx'
import { Versions } from './versions.jsx'

/** @import { FoundFile } from '../answers.d.ts' */
/** @import { Dynamic } from '../../plugins/dsh.d.ts' */

/** @param {{ useSessions?: (select: (list: Dynamic) => unknown) => Dynamic }} props */
export const HistoryPage = ({ useSessions = () => undefined }) => (
  <section className="sk sk-page">
    <h2>{t('view.history')}</h2>
    <p className="sk-intro">{t('history_intro')}</p>
    <FileHistory session={useSessions(openSession)} />
  </section>
)

/** @param {{ session?: string }} props */
export function FileHistory({ session }) {
  const [project, setProject] = useState(/** @type {string | undefined} */ (undefined))
  const [text, setText] = useState('')
  const [opened, setOpened] = useState(/** @type {string | undefined} */ (undefined))
  const answer = useLiveAnswer('find-files', { session, project, text })
  return (
    <Loaded answer={answer}>
      {({ projects, project, files, hasMore, vaultOff }) => (
        <>
          {vaultOff && (
            <p className="sk-note" data-tone="warn">
              {vaultOff}
            </p>
          )}
          {project === null ? (
            <Empty icon="shield" title={t('history_empty')}>
              {!vaultOff && t('history_empty_hint')}
            </Empty>
          ) : (
            <>
              <ProjectChoice projects={projects} project={project} onChange={setProject} />
              <SearchBox label={t('history_search')} onSearch={setText} />
              {files.length > 0 && !text && <h4 className="sk-meta">{t('history_recent')}</h4>}
              {files.length === 0 && text && <p className="sk-meta">{t('no_match')}</p>}
              <ul className="sk-files">
                {files.map((file) => (
                  <FileRow
                    key={file.path}
                    session={session}
                    file={file}
                    open={file.path === opened}
                    onToggle={() => setOpened(file.path === opened ? undefined : file.path)}
                  />
                ))}
              </ul>
              {hasMore && <p className="sk-meta">{t('history_more', { count: files.length })}</p>}
            </>
          )}
        </>
      )}
    </Loaded>
  )
}

/** @param {{ projects: string[], project: string, onChange: (project: string) => void }} props */
const ProjectChoice = ({ projects, project, onChange }) => (
  <div className="sk-line sk-project-choice">
    <span className="sk-meta">{t('history_project')}</span>
    {projects.length > 1 ? (
      <Select
        label={t('history_project')}
        value={project}
        options={projects.map((id) => ({ id, label: id }))}
        onChange={onChange}
      />
    ) : (
      <code>{project}</code>
    )}
  </div>
)

/** @param {{ session?: string, file: FoundFile, open: boolean, onToggle: () => void }} props */
const FileRow = ({ session, file: { path, name, exists }, open, onToggle }) => (
  <li>
    <button type="button" className="sk-receipt-head" aria-expanded={open} onClick={onToggle}>
      <span className="sk-line">
        <code className="sk-grow">{name}</code>
        {!exists && <Tag tone="bad">{t('history_deleted')}</Tag>}
        <Icon name="chevron" />
      </span>
    </button>
    {open && <Versions session={session} path={path} />}
  </li>
)
