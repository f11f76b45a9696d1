const { createHmac } = require('node:crypto')

const absoluteUrl = (req, path) => `${req.protocol}://${req.get('Host')}${path}`
const sign = text => createHmac('sha256', 'for tests only').update(text).digest('hex')

module.exports = { absoluteUrl, sign }
