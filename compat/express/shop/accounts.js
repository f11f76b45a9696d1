// Logins, by session cookie or bearer token, and the pages behind them.
const { Router } = require('express')
const { data } = require('./data')
const { sign } = require('./urls')

const router = Router()

router.use((req, res, next) => {
  const name = req.session.user ?? [...data.users.keys()].find(name => req.get('Authorization') === `Bearer ${sign(name)}`)
  req.user = data.users.get(name)
  next()
})

function requireLogin (req, res, next) {
  if (req.user) next()
  else res.status(401).set('WWW-Authenticate', 'Bearer').json({ error: 'Log in first' })
}

function checkPassword (req, res, next) {
  const { username, password } = req.body
  if (data.users.has(username) && password === `${username}-password`) next()
  else res.status(401).json({ error: 'Wrong name or password' })
}

router.post('/login', checkPassword, (req, res) => {
  req.session.user = req.body.username
  res.redirect(303, '/me/profile')
})

router.post('/logout', (req, res) => {
  req.session.destroy(() => res.clearCookie('connect.sid').sendStatus(204))
})

router.post('/token', checkPassword, (req, res) => res.json({ token: sign(req.body.username) }))

router.get(['/me/profile', '/api/me'], requireLogin, (req, res) => res.json(req.user))

router.patch('/me/profile', requireLogin, (req, res) => {
  req.user.city = req.body.city
  res.json(req.user)
})

// As with a Next.js page behind middleware, the page's Cache-Control takes no account of the login check.
router.get('/members', requireLogin, (req, res) => {
  res.set('Cache-Control', 's-maxage=60, stale-while-revalidate=600').send(`<h1>Offers for ${req.user.name}</h1>`)
})

router.get('/admin/users', requireLogin, (req, res) => {
  if (req.user.isAdmin) res.json([...data.users.values()])
  else res.sendStatus(403)
})

module.exports = { router, requireLogin }
