/** Whether a request's path begins with one of the prefixes that a setup lists. */
const isUnder = (request, prefixes = []) => prefixes.some(prefix => (request.target.split('?')[0] + '/').startsWith(prefix.replace(/\/?$/, '/')))

module.exports = { isUnder }
