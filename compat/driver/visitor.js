// A client with a cookie jar. Journeys are written with its methods, and never know whether a proxy is in between.
const assert = require('node:assert/strict')
const { CookieJar } = require('./cookie-jar')

const MAX_REDIRECTS = 5

/**
 * Each method takes a path or a link to the site, and these options:
 * `headers`, `json` or `form` for a body, `method`, and `status` if the application should not respond with 200.
 */
class Visitor {
  cookies = new CookieJar()
  /** Sent with every request. */
  headers = { accept: '*/*', 'accept-encoding': 'gzip' }
  #site

  constructor (name, site) {
    this.name = name
    this.#site = site
  }

  get (url, options) { return this.#send('once', url, options) }
  post (url, options) { return this.#send('once', url, { method: 'POST', ...options }) }

  /** Sends a request that changes what later reads must get. */
  write (method, url, options) { return this.#send('write', url, { method, ...options }) }

  /** Sends the same request twice to each node. Where the setup promises hits, the second round must be hits. */
  getRepeatedly (url, options) { return this.#send('repeatedly', url, options) }

  /** Reads from each node. The one that took the last write must be right at once, and the others soon. */
  getAfterWrite (url, options) { return this.#send('afterWrite', url, options) }

  /** Follows redirects, and returns the last response. */
  async follow (url, { status = 200, ...options } = {}) {
    for (let count = 0; count <= MAX_REDIRECTS; count++) {
      const response = await this.#send('following', url, { ...options, status: null })
      if (!response.isRedirect) {
        assert.equal(response.status, status, `${this.name}: GET ${url} got ${response.status}, not ${status}`)
        return response
      }
      url = response.headers.location
    }
    assert.fail(`${this.name}: too many redirects, the last to ${url}`)
  }

  async #send (manner, url, { method = 'GET', headers, json, form, status = 200 } = {}) {
    const { origin, host, pathname, search } = new URL(url, this.#site.url)
    assert.equal(origin, this.#site.url, `${this.name} was sent to ${url}, which is not on the site`)

    const { type, body } = encode(json, form)
    const originHeader = method === 'GET' || method === 'HEAD' ? {} : { origin }
    const request = {
      method,
      target: pathname + search,
      label: `${this.name}: ${method} ${pathname}${search}`,
      headers: { host, ...this.headers, ...this.cookies.headers, ...originHeader, ...type, ...headers },
      body
    }
    const response = await this.#site.send(request, manner)
    if (status) assert.equal(response.status, status, `${request.label} got ${response.status}, not ${status}`)
    this.cookies.update(response)
    return response
  }
}

function encode (json, form) {
  if (json) return { type: { 'content-type': 'application/json' }, body: JSON.stringify(json) }
  if (form) return { type: { 'content-type': 'application/x-www-form-urlencoded' }, body: String(new URLSearchParams(form)) }
  return {}
}

module.exports = { Visitor }
