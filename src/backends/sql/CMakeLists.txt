# The client libraries are loaded when a source first needs one, so only their headers are used.
pkg_check_modules(sql_clients REQUIRED libpq libmariadb odbc)
hymet_layer(sql USES service)
target_include_directories(hymet_sql SYSTEM PRIVATE ${sql_clients_INCLUDE_DIRS})
