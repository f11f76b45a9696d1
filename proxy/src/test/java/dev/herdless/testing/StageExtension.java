package dev.herdless.testing;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/**
 * Gives a test its {@link Stage}, and closes it afterwards. A {@code @BeforeEach} method gets the same stage as its
 * test. Registered on a class, it gives each row of a parameterized test a new stage of one node.
 */
public final class StageExtension implements ParameterResolver {
    private final Supplier<Stage> factory;
    private final boolean forEveryFleet;

    public StageExtension() {
        this(Stage::oneNode, false);
    }

    private StageExtension(Supplier<Stage> factory, boolean forEveryFleet) {
        this.factory = factory;
        this.forEveryFleet = forEveryFleet;
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Stage.class
                && forEveryFleet
                        == context.getTestMethod()
                                .filter(test -> test.isAnnotationPresent(OnEveryFleet.class))
                                .isPresent();
    }

    @Override
    public Stage resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return context.getStore(ExtensionContext.Namespace.create(StageExtension.class))
                .getOrComputeIfAbsent(Stage.class, type -> factory.get(), Stage.class);
    }

    static final class Both implements TestTemplateInvocationContextProvider {
        @Override
        public boolean supportsTestTemplate(ExtensionContext context) {
            return true;
        }

        @Override
        public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
            return Stream.of(new Run("one node", Stage::oneNode), new Run("three nodes and Redis", Stage::threeNodes));
        }
    }

    private record Run(String name, Supplier<Stage> factory) implements TestTemplateInvocationContext {
        @Override
        public String getDisplayName(int invocationIndex) {
            return name;
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(new StageExtension(factory, true));
        }
    }
}
