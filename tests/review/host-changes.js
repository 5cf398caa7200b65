// A test-only row that puts the real DSH into states that a test cannot wait for or configure.

export const name = 'host-changes'
export const inject = ['tools', 'permissionPresets']

const CHANGES = {
  /** The clock jumps once a call has returned. */
  minutePasses(ctx) {
    const now = Date.now
    ctx.on('tools/result', () => {
      Date.now = () => now() + 61_000
    })
  },

  /** The preset cannot be looked up while a call is being decided. */
  brokenPresets(ctx) {
    ctx.on('tools/pre-execute', (_, next) => {
      Object.getPrototypeOf(ctx.permissionPresets).current = () => {
        throw new Error('presets are broken')
      }
      return next()
    })
  },

  /** Another plugin denies every call. */
  denyAll(ctx) {
    ctx.on('tools/pre-execute', () => ({ kind: 'deny', reason: 'another plugin says no' }))
  },

  /** Third-party shell tools, which run nothing. */
  otherShells(ctx) {
    for (const name of ['run_it', 'remote_bash'])
      ctx.tools.register({
        name,
        description: name,
        parameters: { type: 'object' },
        output: { schema: {}, render: () => [{ type: 'text', text: 'ran' }] },
        execute: async () => null,
      })
  },
}

export const apply = (ctx, { change }) => CHANGES[change](ctx)
