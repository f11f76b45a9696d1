// What nginx and Herdless must do alike, and where they differ. The first argument of `differs` is a row of the recipe.
const assert = require('node:assert/strict')
const { setTimeout: pause } = require('node:timers/promises')
const { HOST } = require('./pair')
const { API_KEY } = require('./proxies')

const callCount = outcome => outcome.calls.length
const ONLY_HERDLESS_FETCHES = { observe: callCount, nginx: 0, herdless: 1 }
const ONLY_NGINX_FETCHES = { observe: callCount, nginx: 1, herdless: 0 }
const SIGNED_IN = { cookie: 'theme=dark; session=ann' }

/** nginx's clock cannot be set, and it counts lifetimes in whole seconds. */
const outlive = seconds => pause((seconds + 1.5) * 1000)

module.exports = {
  async 'pages are cached by host, path and query' (pair) {
    const { calls: [call] } = await pair.cached('/products/7', { headers: { 'x-forwarded-for': '192.0.2.1' } })
    assert.deepEqual(call.headers, { host: HOST, 'x-forwarded-for': '127.0.0.1' })
    await pair.same('/products/7', { method: 'HEAD', calls: 0 })
    await pair.same('/products/7', { headers: { 'cache-control': 'no-cache', 'user-agent': 'phone' }, calls: 0 })
    await pair.cached('/products/7?colour=dark%20red')
    await pair.cached('/products/7', { headers: { host: 'other.example.com' } })
  },

  async 'clients that come together cause one fetch' (pair) {
    pair.script('/slow', { gate: pause(500) })
    await pair.same('/slow', { clients: 20, calls: 1 })
  },

  async 'conditional requests and ranges are served from the entry' (pair) {
    pair.script('/tagged', { headers: { etag: '"1"' } })
    await pair.cached('/tagged', { headers: { 'if-none-match': '"1"' }, status: 304 })
    await pair.same('/tagged', { headers: { 'if-none-match': '"0"' }, calls: 0 })
    await pair.differs('A `Range`, if the origin sent no `Accept-Ranges`', '/tagged', {
      headers: { range: 'bytes=0-2' }, observe: outcome => outcome.status, nginx: 200, herdless: 206
    })

    pair.script('/video', { headers: { etag: '"1"', 'accept-ranges': 'bytes' } })
    await pair.cached('/video')
    for (const { status, body, headers, calls } of await pair.send('/video', { headers: { range: 'bytes=0-2' } })) {
      assert.deepEqual([status, body, headers['content-range'], calls], [206, '/vi', 'bytes 0-2/14', []])
    }
    for (const headers of [{ range: 'bytes=0-2' }, { 'if-none-match': '"1"' }]) {
      await pair.differs("The origin's `Accept-Ranges`, in a 206 or 304", '/video', {
        headers, observe: outcome => outcome.headers['accept-ranges'], nginx: undefined, herdless: 'bytes'
      })
    }
  },

  async 'Vary keeps entries apart' (pair) {
    pair.script('/varies', { headers: { vary: 'User-Agent' } })
    await pair.cached('/varies', { headers: { 'user-agent': 'phone' } })
    await pair.cached('/varies', { headers: { 'user-agent': 'desktop' } })
  },

  async 'personal responses and errors are not stored' (pair) {
    for (const [path, response] of Object.entries({
      '/cart': { headers: { 'set-cookie': 'session=new' } },
      '/private': { headers: { 'cache-control': 'private' } },
      '/no-store': { headers: { 'cache-control': 'no-store' } },
      '/elsewhere': { status: 307, headers: { location: '/products/7' } },
      '/forbidden': { status: 403 },
      '/broken': { status: 500 }
    })) {
      pair.script(path, response)
      await pair.notCached(path, { status: response.status })
    }
  },

  async 'one response header is hidden and one added, whatever the status' (pair) {
    for (const status of [200, 404, 500]) {
      pair.script(`/framed/${status}`, { status })
      const { headers } = await pair.same(`/framed/${status}`, { status, calls: 1 })
      assert.deepEqual([headers['x-powered-by'], headers['x-frame-options']], [undefined, 'DENY'])
    }
    pair.script('/framed/own', { headers: { 'x-frame-options': 'SAMEORIGIN' } })
    await pair.differs('An added header that the origin also sent', '/framed/own', {
      observe: outcome => outcome.headers['x-frame-options'], nginx: 'SAMEORIGIN, DENY', herdless: 'DENY'
    })
  },

  async 'a preview bypasses the cache' (pair) {
    await pair.notCached('/drafts?a=1&preview=yes')
    await pair.cached('/drafts?no_preview=yes')
    for (const [target, headers] of [['/drafts?preview=0'], ['/drafts?preview='], ['/drafts', { cookie: 'session=' }]]) {
      await pair.same(target, { headers, calls: 1 })
      await pair.differs('`preview` or `session` is empty or `0`', target, { headers, ...ONLY_HERDLESS_FETCHES })
    }
  },

  async 'a session neither reads nor fills the cache' (pair) {
    const { calls: [call] } = await pair.notCached('/account', { headers: SIGNED_IN })
    assert.equal(call.headers.cookie, SIGNED_IN.cookie)
    const stranger = await pair.cached('/account')
    await pair.same('/account', { headers: SIGNED_IN, calls: 1 })
    assert.equal((await pair.same('/account', { headers: { cookie: 'theme=dark' }, calls: 0 })).body, stranger.body)
    await pair.differs('Other cookies, on a miss', '/themed', {
      headers: { cookie: 'theme=dark' }, observe: ({ calls }) => calls[0].headers.cookie, nginx: 'theme=dark', herdless: undefined
    })
  },

  async 'static files are shared by everyone' (pair) {
    for (const target of ['/site.css', '/assets/v2/app.min.js?preview=1']) {
      const { calls: [call] } = await pair.cached(target, { headers: SIGNED_IN })
      assert.equal(call.headers.cookie, undefined)
      await pair.same(target, { calls: 0 })
    }
    await pair.notCached('/site.css/map.json', { headers: SIGNED_IN })
    await pair.same('/SITE.CSS', { calls: 1 })
    await pair.differs('An ambiguous path, such as `/SITE.CSS`', '/SITE.CSS', ONLY_HERDLESS_FETCHES)
  },

  async 'the API gets its base path, host and key, and nothing about the client' (pair) {
    const { calls } = await pair.cached('/weather/today?city=San%20Jose', { headers: { ...SIGNED_IN, 'x-api-key': 'mine' } })
    assert.deepEqual(calls, [{
      upstream: 'weather', method: 'GET', url: '/v2/today?city=San%20Jose', headers: { host: 'api.example.com', 'x-api-key': API_KEY }, body: ''
    }])
    for (const [target, upstream] of [['/weather/', 'weather'], ['/weather/a/../map.css', 'weather'], ['/weatherproof', 'app']]) {
      assert.equal((await pair.cached(target)).calls[0].upstream, upstream)
    }
    await pair.differs('`/weather`', '/weather', {
      observe: ({ status, calls }) => [status, calls[0]?.url], nginx: [301, undefined], herdless: [200, '/v2']
    })
    await pair.differs('`/weather/a%2Fb//c`', '/weather/a%2Fb//c', {
      observe: ({ calls }) => calls[0].url, nginx: '/v2/a/b/c', herdless: '/v2/a%2Fb//c'
    })
  },

  async "the API's redirects are mapped back" (pair) {
    for (const [index, [location, mapped = location]] of [
      ['http://api.example.com/v2/today?city=Oslo', `http://${HOST}/weather/today?city=Oslo`],
      ['http://api.example.com/login'],
      ['http://other.example.com/v2/today'],
      ['tomorrow']
    ].entries()) {
      pair.script(`/v2/old/${index}`, { status: 301, headers: { location } })
      assert.equal((await pair.cached(`/weather/old/${index}`, { status: 301 })).headers.location, mapped)
    }
    pair.script('/v2/now', {
      status: 302, headers: { location: '/v2/a', 'content-location': '/v2/b', link: '</v2/c>; rel=next', refresh: '0; url=/v2/d' }
    })
    await pair.differs('URLs that are mapped back', '/weather/now', {
      observe: ({ headers }) => [headers.location, headers['content-location'], headers.link, headers.refresh],
      nginx: [`http://${HOST}/weather/a`, '/v2/b', '</v2/c>; rel=next', '0; url=/weather/d'],
      herdless: ['/weather/a', '/weather/b', '</weather/c>; rel=next', '0; url=/weather/d']
    })
  },

  async 'writes reach the origin' (pair) {
    const write = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"count":2}' }
    await pair.cached('/stock')
    assert.equal((await pair.notCached('/stock', write)).calls[0].body, write.body)
    await pair.notCached('/weather/alerts', write)
    await pair.differs('A read after a write to its URL', '/stock', ONLY_HERDLESS_FETCHES)
  },

  async 'Herdless shares less' (pair) {
    await pair.cached('/news')
    for (const headers of [{ authorization: 'Bearer ann' }, { 'x-api-key': 'ann' }]) {
      await pair.differs('`Authorization`, or another credential', '/news', { headers, ...ONLY_HERDLESS_FETCHES })
    }
    for (const headers of [{ accept: 'text/html' }, { 'accept-language': 'de' }, { 'x-version': '2' }]) {
      await pair.differs('Another `Accept`, `Accept-Language` or custom header', '/news', { headers, ...ONLY_HERDLESS_FETCHES })
    }
  },

  async 'Herdless stores more statuses, and compresses' (pair) {
    for (const status of [203, 204, 308]) {
      pair.script(`/status/${status}`, { status, body: '' })
      await pair.send(`/status/${status}`)
      await pair.differs('203, 204, 308', `/status/${status}`, ONLY_NGINX_FETCHES)
    }
    const body = 'text '.repeat(1000)
    pair.script('/long', { body })
    await pair.send('/long')
    await pair.differs('Text over 1 KiB', '/long', {
      headers: { 'accept-encoding': 'gzip' },
      observe: outcome => [outcome.headers['content-encoding'], outcome.headers.vary, outcome.body === body],
      nginx: [undefined, undefined, true],
      herdless: ['gzip', 'Accept-Encoding', true]
    })
  },

  async 'each proxy adds headers of its own' (pair) {
    const added = (headers, given) => Object.keys(headers).filter(name => !given.includes(name)).sort()
    await pair.differs("The proxy's own headers", '/plain', {
      observe: ({ headers, calls }) => [
        added(headers, ['connection', 'content-length', 'content-type', 'date', 'x-frame-options']),
        added(calls[0].headers, ['connection', 'host', 'x-forwarded-for'])
      ],
      nginx: [['server'], []],
      herdless: [['age', 'cache-status'], ['forwarded', 'via', 'x-forwarded-host', 'x-forwarded-proto']]
    })
    for (const { calls } of await pair.send('/weather/plain')) {
      assert.deepEqual(added(calls[0].headers, ['connection', 'via']), ['host', 'x-api-key'])
    }
  },

  async 'lifetimes depend on the status and the extension' (pair) {
    const statuses = { '/life/page': 200, '/life/moved': 301, '/life/a.css': 200, '/life/found': 302, '/life/missing': 404, '/life/missing.js': 404 }
    const fetches = async (...paths) => {
      for (const [path, status] of Object.entries(statuses)) await pair.same(path, { status, calls: paths.includes(path) ? 1 : 0 })
    }
    const shortLived = ['/life/found', '/life/missing', '/life/missing.js']
    for (const [path, status] of Object.entries(statuses)) pair.script(path, { status })
    pair.script('/life/long', { headers: { 'cache-control': 'max-age=600' } })

    await pair.cached('/life/long')
    await fetches(...Object.keys(statuses))
    const pagesExpired = outlive(15)
    await pause(2000)
    await fetches()
    await outlive(3)
    await fetches(...shortLived)
    await pagesExpired
    await fetches(...shortLived, '/life/page', '/life/moved')
    await pair.differs("A `max-age` longer than the configuration's", '/life/long', ONLY_HERDLESS_FETCHES)
  },

  // This stops the servers, so it comes last.
  async 'a stale entry is served after an error, and when the servers are down' (pair) {
    pair.script('/fragile', { headers: { 'cache-control': 'max-age=1' } })
    const { body } = await pair.same('/fragile', { calls: 1 })
    await outlive(1)

    pair.script('/fragile', { status: 503 })
    assert.equal((await pair.same('/fragile', { calls: 1 })).body, body)

    await pair.stopServers('localhost:3000')
    for (const target of ['/survivor/1', '/survivor/2', '/survivor/3']) await pair.cached(target)

    await pair.stopServers('localhost:3001')
    assert.equal((await pair.same('/fragile', { calls: 0 })).body, body)
    await pair.differs("The proxy's own errors", '/unknown', {
      observe: ({ status, headers }) => [status, headers['x-frame-options'], headers['content-type']],
      nginx: [502, 'DENY', 'text/html'],
      herdless: [502, 'DENY', 'application/problem+json']
    })
  }
}
