// Sends one request to a loopback port. Unlike fetch(), it sends the Host that it is given and adds no headers.
const { once } = require('node:events')
const http = require('node:http')
const { buffer } = require('node:stream/consumers')
const zlib = require('node:zlib')

const DECODERS = { gzip: zlib.gunzipSync, br: zlib.brotliDecompressSync }
const agent = new http.Agent({ keepAlive: true })

async function send (port, { method = 'GET', target, headers = {}, body }) {
  const signal = AbortSignal.timeout(15_000)
  const request = http.request({ host: '127.0.0.1', port, method, path: target, headers, agent, signal })
  const [response] = await once(request.end(body), 'response')
  const bytes = await buffer(response)
  return new Response(response.statusCode, response.headers, decode(bytes, response.headers, headers))
}

function decode (bytes, { 'content-encoding': coding }, { 'accept-encoding': accepted = '' }) {
  if (!coding || bytes.length === 0) return bytes
  if (!accepted.includes(coding)) throw new Error(`the body is in ${coding}, which the client did not accept`)
  return DECODERS[coding](bytes)
}

class Response {
  constructor (status, headers, body) {
    this.status = status
    this.headers = headers
    this.body = body
  }

  get text () { return this.body.toString() }
  get json () { return JSON.parse(this.text) }
  get cacheStatus () { return this.headers['cache-status'] ?? 'none' }
  get isRedirect () { return [301, 302, 303, 307, 308].includes(this.status) }

  /** Whether the response was fetched for some other request. */
  get isReused () { return /; (hit|collapsed)\b/.test(this.cacheStatus) }
}

module.exports = { send }
