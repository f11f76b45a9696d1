// Files: a public one, personal ones behind a login, and one behind a signed URL.
const { randomBytes } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { Router } = require('express')
const { requireLogin } = require('./accounts')
const { data } = require('./data')
const { absoluteUrl, sign } = require('./urls')

module.exports = folder => {
  const file = name => path.join(folder, name)
  fs.writeFileSync(file('manual.pdf'), randomBytes(300_000))
  // The invoices have the same size and time, and so the same ETag, as files that one job writes often do.
  const written = new Date('2024-01-01')
  for (const name of ['alice', 'bob']) {
    fs.writeFileSync(file(`${name}.txt`), `Invoice for ${name}`.padEnd(40))
    fs.utimesSync(file(`${name}.txt`), written, written)
  }

  const router = Router()

  router.get('/catalog/manual', (req, res) => res.download(file('manual.pdf'), { maxAge: '1h' }))

  // res.download() adds "Cache-Control: public, max-age=0".
  router.get(['/invoice', '/me/invoice'], requireLogin, (req, res) => res.download(file(`${req.user.name}.txt`), 'invoice.txt'))

  router.post('/report-links', requireLogin, (req, res) => {
    const expires = String(data.now + 60)
    res.json({ url: absoluteUrl(req, `/report?Expires=${expires}&Signature=${sign(expires)}`) })
  })

  router.get('/report', (req, res) => {
    const { Expires: expires = '', Signature: signature } = req.query
    if (signature !== sign(expires) || data.now >= Number(expires)) return res.sendStatus(403)
    res.attachment('report.txt').send('Sales are up.\n')
  })

  return router
}
