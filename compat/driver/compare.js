// Decides whether a response through the proxy is the one that the application gives directly.
// The status, the body and every header must be equal, apart from the exceptions in this file.

/** These describe the connection, the transfer or the cache, and not the content. */
const TRANSPORT = new Set([
  'accept-ranges', 'age', 'cache-status', 'connection', 'content-encoding', 'content-length', 'date', 'keep-alive',
  'transfer-encoding', 'via'
])
/** These describe one caller's request, so no other request may get them. */
const PER_REQUEST = /^(set-cookie|x-request-id|x-ratelimit-.*)$/
/** These depend on the time, or on how many requests reached the application. */
const CHANGING = new Set(['expires', 'x-ratelimit-remaining'])
/** A 304 must repeat these, and may leave out the rest (RFC 9110 §15.4.5). */
const REQUIRED_IN_304 = ['cache-control', 'content-location', 'etag', 'expires', 'vary']

function assertSameResponse (request, actual, expected, { randomText, mayDropCookies }) {
  const differences = actual.status === expected.status
    ? [...headerDifferences(request, actual, expected, mayDropCookies), ...bodyDifferences(actual, expected, randomText)]
    : [difference('status', actual.status, expected.status)]
  if (differences.length === 0) return
  throw new Error([`${request.label} (Cache-Status: ${actual.cacheStatus})`, ...differences].join('\n'))
}

function * headerDifferences (request, actual, expected, mayDropCookies) {
  const names = actual.status === 304 ? REQUIRED_IN_304 : Object.keys({ ...expected.headers, ...actual.headers })
  for (const name of names.filter(name => !TRANSPORT.has(name))) {
    const got = actual.headers[name]
    const wanted = expected.headers[name]
    if (actual.isReused && PER_REQUEST.test(name)) {
      if (got !== undefined) yield `${name}: got ${show(got)}, which was meant for another request`
    } else if (name === 'set-cookie' && mayDropCookies && got === undefined) {
      continue
    } else if (!isSameHeader(name, got, wanted, mayBeCompressed(request, actual))) {
      yield difference(name, got, wanted)
    }
  }
}

function isSameHeader (name, got, wanted, compressed) {
  // The proxy may add to Vary, as it does when it compresses.
  if (name === 'vary') return listItems(wanted).every(item => listItems(got).includes(item))
  if (got === undefined || wanted === undefined) return got === wanted
  if (name === 'set-cookie') return String(got.map(cookieShape)) === String(wanted.map(cookieShape))
  return got === wanted || CHANGING.has(name) || (name === 'etag' && compressed)
}

/** A body that the proxy compressed has an ETag of the proxy's own, and so has a 304 for that body. */
function mayBeCompressed (request, response) {
  return response.status === 304 ? request.headers['accept-encoding'] !== 'identity' : 'content-encoding' in response.headers
}

function * bodyDifferences (actual, expected, randomText) {
  const [got, wanted] = [actual, expected].map(({ body }) => {
    const bytes = body.toString('latin1')
    return randomText ? bytes.replaceAll(randomText, '(random)') : bytes
  })
  if (got === wanted) return
  let offset = 0
  while (got[offset] === wanted[offset]) offset++
  const from = Math.max(0, offset - 30)
  yield difference(`body from byte ${from}`, got.slice(from, from + 90), wanted.slice(from, from + 90))
}

/** A cookie without its value and date, which are new at each login. */
const cookieShape = line => line.replace(/=[^;]*/, '').replace(/; expires=[^;]*/i, '; expires')
const listItems = (value = '') => value.toLowerCase().split(/\s*,\s*/).filter(Boolean)
const show = value => JSON.stringify(value) ?? 'none'
const difference = (what, got, wanted) => `${what}: got ${show(got)}, directly ${show(wanted)}`

module.exports = { assertSameResponse }
