const path = require('node:path')

module.exports = {
  name: 'django',
  command: ['/usr/bin/python3', '-B', path.join(__dirname, 'server.py')],
  journeys: require('./journeys'),
  // Django masks the CSRF token anew for each page.
  randomText: /\b[A-Za-z0-9]{64}\b/g
}
