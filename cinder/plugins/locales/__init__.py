"""Translations, from gettext's files."""

from cinder import PackNeeds, Plugin
from cinder.plugins.locales.catalogs import compile_catalogs

plugin = Plugin(
    compile=compile_catalogs,
    pack=lambda config: PackNeeds(modules=["babel", "babel.messages.pofile"], suffixes=[".po"]),
)
