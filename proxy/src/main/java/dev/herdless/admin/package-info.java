/** The admin API and the dashboard, on a listener of their own. Makes no decision about caching. */
@NullMarked
package dev.herdless.admin;

import org.jspecify.annotations.NullMarked;
