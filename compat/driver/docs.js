// Reads commands and configurations from the manual, so that what is tested is what is written there.
const fs = require('node:fs')
const path = require('node:path')
const YAML = require('yaml')

const read = file => fs.readFileSync(path.join(__dirname, '../..', file), 'utf8')

/** The text under each second-level heading of a page, by title. */
function sections (file) {
  const parts = read(file).split(/^## /m).slice(1)
  return new Map(parts.map(text => [text.slice(0, text.indexOf('\n')), text]))
}

function configuration (file, title) {
  const blocks = [...(sections(file).get(title) ?? '').matchAll(/^```yaml\n(.*?)^```/gms)]
  if (blocks.length !== 1) throw new Error(`${file} has ${blocks.length} YAML blocks under "${title}", not one`)
  return YAML.parse(blocks[0][1])
}

/** The arguments of the README's first `./herdless run`. */
function readmeCommand () {
  const match = /^\.\/herdless (run [^#\n]*)/m.exec(read('README.md'))
  if (!match) throw new Error('README.md has no line that starts with "./herdless run"')
  return match[1].trim().split(/\s+/)
}

const readmeRoutes = () => configuration('README.md', 'Routes')
const recipe = title => ({ name: title, config: configuration('docs/recipes.md', title) })
const recipeTitles = () => [...sections('docs/recipes.md').keys()]

module.exports = { readmeCommand, readmeRoutes, recipe, recipeTitles }
