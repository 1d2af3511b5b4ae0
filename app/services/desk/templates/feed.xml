{% import "phrases.txt" as say %}
{% from "parts.html" import link %}
<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{{ language }}">
  <id>{{ id }}</id>
  <title>wadai: {{ name }}</title>
  <updated>{{ (entries|map(attribute="updated")|max if entries else created_at).isoformat(timespec="seconds") }}</updated>
  <author><name>wadai</name></author>
  <link rel="self" type="application/atom+xml" href="{{ own_url }}"/>
  <link rel="alternate" type="text/html" href="{{ pages_url }}"/>
  {% for entry in entries|sort(attribute="published", reverse=true) %}
  <entry>
    <id>{{ entry.id }}</id>
    <published>{{ entry.published.isoformat(timespec="seconds") }}</published>
    <updated>{{ entry.updated.isoformat(timespec="seconds") }}</updated>
    {% if "week" in entry %}
    <title type="text">{{ say.title(entry.week) }}</title>
    <category term="week"/>
    <link rel="alternate" type="text/html" href="{{ pages_url }}/weeks/{{ entry.week.week }}"/>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
      <p>{{ say.edition(entry.week) }}</p>
      <ol>
        {% for story in entry.week.items %}
        <li><strong>{{ story.label }}</strong><br/>{{ link(story.headline) }} · {{ say.size(story) }}</li>
        {% endfor %}
      </ol>
    </div></content>
    {% else %}
    <title type="text">{{ entry.alarm.headline.title }}</title>
    <category term="alarm"/>
    <link rel="alternate" type="text/html" href="{{ pages_url }}/topics/{{ entry.alarm.topic_id }}?day={{ entry.alarm.day }}"/>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
      <p>{{ link(entry.alarm.headline) }}</p>
      <p>{{ entry.alarm.day|full_day }} · {{ entry.alarm.topic_label }} · {{ say.articles(entry.alarm.article_ids|length) }}</p>
      <p>{{ entry.alarm.words|join("、", "word") }}</p>
    </div></content>
    {% endif %}
  </entry>
  {% endfor %}
</feed>
