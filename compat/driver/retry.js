const { setTimeout: pause } = require('node:timers/promises')

/** Repeats an action until it no longer throws. Throws its last error when the time is up or `giveUp` says so. */
async function retry (action, { seconds, giveUp = () => false }) {
  const deadline = performance.now() + seconds * 1000
  for (;;) {
    try {
      return await action()
    } catch (error) {
      if (performance.now() > deadline || giveUp()) throw error
      await pause(20)
    }
  }
}

module.exports = { retry }
