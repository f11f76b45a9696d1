// Checks that a setup really caches. A proxy that cached nothing would pass every comparison.
const assert = require('node:assert/strict')
const { isUnder } = require('./paths')

class CacheAudit {
  #setup
  #warmed
  /** The repeated requests for which the setup promises hits, each with the responses that must be hits. */
  #promised = []
  #nodesShared = false

  constructor (setup) {
    this.#setup = setup
    this.#warmed = (setup.config?.warm ?? []).map(({ url }) => new URL(url).pathname)
  }

  /** Records the responses to a request that was sent to every node twice. */
  record (request, firstRound, secondRound) {
    this.#nodesShared ||= firstRound.some(response => /; (detail=redis|collapsed)\b/.test(response.cacheStatus))

    const caller = kindOfCaller(request)
    if (!isUnder(request, this.#setup.hits[caller])) return
    if (forbidsCaching(secondRound[0]) && !isUnder(request, this.#setup.overrulesOrigin)) return
    const responses = this.#warmed.includes(request.target) ? [...firstRound, ...secondRound] : secondRound
    this.#promised.push({ caller, request, responses })
  }

  assertHits () {
    const problems = new Set()
    for (const { request, responses } of this.#promised) {
      const miss = responses.find(response => !response.isReused)
      if (miss) problems.add(`${request.label} was not a hit (Cache-Status: ${miss.cacheStatus})`)
    }
    for (const [caller, prefixes] of Object.entries(this.#setup.hits)) {
      for (const prefix of prefixes) {
        const tried = this.#promised.some(promise => promise.caller === caller && isUnder(promise.request, [prefix]))
        if (!tried) problems.add(`no journey completed a repeated request (${caller}) under ${prefix}`)
      }
    }
    assert.ok(problems.size === 0, [...problems].join('\n'))
  }

  assertSharing () {
    assert.ok(this.#nodesShared, 'no node served a response that another had fetched')
  }
}

function kindOfCaller ({ headers: { authorization, cookie } }) {
  if (authorization) return 'signedIn'
  if (!cookie) return 'anonymous'
  return /^_ga=[^;]*$/.test(cookie) ? 'analytics' : 'signedIn'
}

const forbidsCaching = response => /\bno-store\b/.test(response.headers['cache-control'] ?? '')

module.exports = { CacheAudit }
