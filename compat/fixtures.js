// Values that the journeys of every application use.

const ANALYTICS_COOKIE = ['_ga', 'GA1.1.1234.5678']

/** The headers with which a browser opens a page. */
const BROWSER = {
  accept: 'text/html,application/xhtml+xml,*/*;q=0.8',
  'accept-encoding': 'gzip, br',
  'accept-language': 'de-DE,de;q=0.9'
}

const loginFields = ({ name }) => ({ username: name, password: `${name}-password` })

module.exports = { ANALYTICS_COOKIE, BROWSER, loginFields }
