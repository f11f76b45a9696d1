package dev.herdless.policy.graphql;

import dev.herdless.http.Digest;
import graphql.GraphQLException;
import graphql.language.AstPrinter;
import graphql.language.Document;
import graphql.language.OperationDefinition;
import graphql.parser.Parser;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What caching needs to know of a GraphQL document. It has none of the document's values, which may be secret, so nodes share it
 * through Redis. The components' names are part of that format.
 *
 * @param digest of the document without its spacing and comments
 */
public record Outline(String digest, List<NamedOperation> operations, Selection selection) {
    /** For text that is not GraphQL. It has no operations. */
    private static final Outline UNREADABLE = new Outline("", List.of(), Selection.UNKNOWN);

    private static final int BYTES_PER_NAME = 64;

    /** @param name empty if the operation has none */
    public record NamedOperation(String name, OperationDefinition.Operation kind) {}

    static Outline of(String text) {
        try {
            Document document = Parser.parse(text);
            return new Outline(
                    Digest.of(AstPrinter.printAstCompact(document)).toString(),
                    document.getDefinitionsOfType(OperationDefinition.class).stream()
                            .map(operation -> new NamedOperation(
                                    Objects.toString(operation.getName(), ""), operation.getOperation()))
                            .toList(),
                    Selection.of(document));
        } catch (GraphQLException | NumberFormatException unreadable) {
            // Besides syntax errors, the parser throws these for a huge exponent, or a huge code point in an escape.
            return UNREADABLE;
        }
    }

    /** Whether exactly one operation is meant, and is a query. An empty name means every operation. */
    public boolean isQuery(String name) {
        return kindsOf(name).equals(List.of(OperationDefinition.Operation.QUERY));
    }

    public boolean isMutation(String name) {
        return kindsOf(name).equals(List.of(OperationDefinition.Operation.MUTATION));
    }

    /** Roughly the bytes that it takes on the heap. */
    int weight() {
        return 4 * BYTES_PER_NAME
                + Stream.of(
                                operations.stream().map(NamedOperation::name),
                                selection.objectFields().stream(),
                                selection.typeConditions().stream())
                        .flatMap(names -> names)
                        .mapToInt(name -> BYTES_PER_NAME + name.length())
                        .sum();
    }

    private List<OperationDefinition.Operation> kindsOf(String name) {
        return operations.stream()
                .filter(operation -> name.isEmpty() || name.equals(operation.name))
                .map(NamedOperation::kind)
                .toList();
    }
}
