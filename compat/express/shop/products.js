// The products and their stock: paging, content negotiation and writes.
const { randomUUID } = require('node:crypto')
const { Router } = require('express')
const { requireLogin } = require('./accounts')
const { data } = require('./data')
const { absoluteUrl, sign } = require('./urls')

const PAGE_SIZE = 10
const router = Router()
const names = () => [...data.products.values()].map(product => product.name)
const strongETag = product => `"${sign(JSON.stringify(product)).slice(0, 16)}"`

router.get('/products', (req, res) => {
  const page = Number(req.query.page ?? 1)
  const end = page * PAGE_SIZE
  const next = end < data.products.size ? absoluteUrl(req, `/products?page=${page + 1}`) : null
  if (next) res.links({ next })
  res.json({ next, results: names().slice(end - PAGE_SIZE, end) })
})

router.get('/products/rows', (req, res) => {
  const rows = names()
  const ranges = req.range(rows.length)
  if (ranges?.type !== 'items') return res.json(rows)
  const [{ start, end }] = ranges
  res.status(206).set('Content-Range', `items ${start}-${end}/${rows.length}`).json(rows.slice(start, end + 1))
})

// Unlike res.format(), req.accepts() and req.acceptsLanguages() add nothing to Vary.
router.get('/products/export', (req, res) => {
  const type = req.accepts('json', 'html', 'csv')
  if (type === 'html') res.send(`<ul><li>${names().join('<li>')}</ul>`)
  else if (type === 'csv') res.type('csv').send(names().join('\n'))
  else res.json(names())
})

router.get('/products/shipping', (req, res) => {
  res.json({ shipping: req.acceptsLanguages('en', 'de') === 'de' ? 'kostenlos' : 'free' })
})

router.get('/products/search', (req, res) => {
  res.set({ 'X-Request-Id': req.get('X-Request-Id'), 'X-RateLimit-Limit': 100, 'X-RateLimit-Remaining': 100 - ++data.searches })
  res.json(names().filter(name => name.includes(req.query.q)))
})

router.get('/products/featured', (req, res) => {
  res.set('Cache-Control', 'no-cache, no-store').cookie('visit', randomUUID()).json(names().slice(0, 3))
})

router.get('/products/bestseller', (req, res) => res.redirect(301, absoluteUrl(req, '/products/7')))

router.post('/products', requireLogin, (req, res) => {
  const product = { ...req.body, id: Math.max(...data.products.keys()) + 1 }
  data.products.set(product.id, product)
  res.status(201).location(absoluteUrl(req, `/products/${product.id}`)).json(product)
})

router.route('/products/:id')
  .all((req, res, next) => {
    req.product = data.products.get(Number(req.params.id))
    if (req.product) next()
    else res.status(404).json({ error: 'No such product' })
  })
  .get((req, res) => res.set('ETag', strongETag(req.product)).json(req.product))
  .put(requireLogin, (req, res) => {
    if (req.get('If-Match') && req.get('If-Match') !== strongETag(req.product)) return res.sendStatus(412)
    req.product.name = req.body.name
    res.set('ETag', strongETag(req.product)).json(req.product)
  })
  .delete(requireLogin, (req, res) => {
    data.products.delete(req.product.id)
    res.sendStatus(204)
  })

router.route('/stock/1')
  .get((req, res) => res.json({ count: data.stock }))
  .put(requireLogin, (req, res) => {
    data.stock = req.body.count
    res.json({ count: data.stock })
  })

module.exports = router
