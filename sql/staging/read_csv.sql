-- One row per line of a regular text file, as text. Anything irregular is an error, never a guess.
-- Tab files are read without quoting, because theirs is often unbalanced; `unquote` then takes whole cells.
select * from read_csv(
    {{ path }},
    columns = {
        {% for name in names %}
            '{{ name }}': 'varchar'{% if not loop.last %},{% endif %}
        {% endfor %}
    },
    delim = '{{ separator }}',
    quote = '{{ "" if separator == "\t" else '"' }}',
    escape = '{{ "" if separator == "\t" else '"' }}',
    header = true,
    auto_detect = false,
    strict_mode = true,
    compression = 'none',
    hive_partitioning = false,
    max_line_size = {{ max_line_bytes }}
)
