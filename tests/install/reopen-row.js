// `/reopen ID` loads a stored session, and answers with its events.

export const inject = ['agents', 'commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'reopen',
    description: 'Load a stored session',
    async handler({ rawInput }) {
      const { agent } = await ctx.agents.resume({ resumeSessionId: rawInput.trim() })
      return { kind: 'success', text: JSON.stringify(agent.session.snapshotEvents()) }
    },
  })
}
