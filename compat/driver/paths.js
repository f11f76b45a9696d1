/** Whether a request's path begins with one of the prefixes that a setup lists. */
const isUnder = (request, prefixes = []) => prefixes.some(prefix => request.target.startsWith(prefix))

module.exports = { isUnder }
