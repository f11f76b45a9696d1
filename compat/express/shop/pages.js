// Pages that are the same for everyone.
const { Router } = require('express')

const router = Router()

router.get('/catalog/categories', (req, res) => res.json(['Shoes', 'Shirts', 'Hats']))
router.get('/api/news', (req, res) => res.json(['We now ship on Sundays']))
router.get('/launch/sneakers', (req, res) => res.send('<h1>New sneakers</h1>'))

router.get('/catalog/sale', (req, res) => {
  if (Object.keys(req.query).some(name => name.startsWith('utm_'))) res.redirect(301, req.path)
  else res.send('<h1>Sale</h1>')
})

module.exports = router
