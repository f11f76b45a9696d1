// The shop's state. Every journey starts from the same one.
const data = {}

function resetData () {
  data.users = new Map(['alice', 'bob'].map(name => [name, { name, city: 'Lisbon', isAdmin: name === 'alice' }]))
  // A description is over 1 KiB, so that the proxy compresses a product.
  data.products = new Map(Array.from({ length: 25 }, (_, index) => {
    const id = index + 1
    return [id, { id, name: `Product ${id}`, description: 'Made to last. '.repeat(100) }]
  }))
  data.stock = 10
  data.searches = 0
  // The time in seconds, as signed URLs see it. Only a journey moves it.
  data.now = 4_000_000_000
}

module.exports = { data, resetData }
