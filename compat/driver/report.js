// Counts checks, and prints a line for each group of them and the reason for each failure.
class Report {
  #passed = 0
  #failed = 0

  /** Runs a group of checks. An error between them, such as a node that does not start, is a failure too. */
  async group (title, checks) {
    console.log(title)
    const passedBefore = this.#passed
    const began = performance.now()
    await checks().catch(error => this.abort(error))
    console.log(`  ${this.#passed - passedBefore} ok in ${((performance.now() - began) / 1000).toFixed(1)} s`)
  }

  async check (name, action) {
    try {
      await action()
      this.#passed++
    } catch (error) {
      this.#fail(name, error)
    }
  }

  abort (error) {
    this.#fail('the checks could not run', error)
  }

  /** Prints the totals, and returns the exit status. */
  finish () {
    if (this.#passed + this.#failed === 0) this.abort(new Error('no title contains all of the arguments'))
    console.log(`${this.#passed} passed, ${this.#failed} failed`)
    return this.#failed === 0 ? 0 : 1
  }

  #fail (name, error) {
    this.#failed++
    console.log(`  FAILED ${name}\n${error.message.trim().replace(/^/gm, '    ')}`)
  }
}

module.exports = { Report }
