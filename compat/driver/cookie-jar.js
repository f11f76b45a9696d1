// One visitor's cookies. There is only one site, and its cookies are all for the path /.
class CookieJar extends Map {
  update (response) {
    for (const line of response.headers['set-cookie'] ?? []) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)
      if (isRemoval(line)) this.delete(name)
      else this.set(name, value)
    }
  }

  get headers () {
    return this.size === 0 ? {} : { cookie: [...this].map(pair => pair.join('=')).join('; ') }
  }
}

function isRemoval (line) {
  const expires = /; expires=([^;]+)/i.exec(line)?.[1]
  return /; max-age=0/i.test(line) || Date.parse(expires) < Date.now()
}

module.exports = { CookieJar }
