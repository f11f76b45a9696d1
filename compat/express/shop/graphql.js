const { Router } = require('express')
const { buildSchema, graphql } = require('graphql')
const { data } = require('./data')

const schema = buildSchema(`
  type User { name: String, city: String }
  type Product { name: String }
  type Query { me: User, product(id: Int!): Product }
  type Mutation { move(city: String!): User }
`)

const rootValue = {
  me: (args, { user }) => user,
  product: ({ id }) => data.products.get(id),
  move: ({ city }, { user }) => {
    if (!user) throw new Error('Log in first')
    return Object.assign(user, { city })
  }
}

module.exports = Router().post('/graphql', async (req, res) => {
  const { query: source, variables: variableValues } = req.body
  res.json(await graphql({ schema, rootValue, source, variableValues, contextValue: { user: req.user } }))
})
