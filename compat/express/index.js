const path = require('node:path')

module.exports = {
  name: 'express',
  command: [process.execPath, path.join(__dirname, 'shop/server.js')],
  journeys: require('./journeys')
}
