<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for original in pages + articles %}
{% for item in [original] + original.translations if item.save_as %}
<url>
<loc>{{ SITEURL|e }}/{{ item.url|urlencode|e }}</loc>
{% if item.modified or item.date %}<lastmod>{{ (item.modified or item.date).date() }}</lastmod>{% endif %}
</url>
{% endfor %}
{% endfor %}
</urlset>
