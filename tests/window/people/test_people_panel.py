def test_search_filters_by_case_insensitive_substring(launch_window, enrolled_gallery):
    app = launch_window()
    app.wait_until_listed("Cedar", "Maple")
    panel = app.people_panel
    app.type_text(panel.search_field, "APL")
    assert app.get_listed_names() == ["Maple"]
    app.type_text(panel.search_field, "x")
    assert panel.empty_state.isVisible()


def test_search_that_hides_selected_person_clears_selection(launch_window, enrolled_gallery):
    app = launch_window()
    app.select_person("Cedar")
    app.type_text(app.people_panel.search_field, "m")
    assert app.get_listed_names() == ["Maple"]
    assert app.people_list.current_item is None
    assert not app.actions.delete_person.isEnabled()


def test_selection_is_kept_when_another_person_is_removed(launch_window, enrolled_gallery):
    app = launch_window()
    app.select_person("Maple")
    enrolled_gallery.remove("Cedar")
    app.wait_until_listed("Maple")
    assert app.people_list.current_item.name == "Maple"
    assert not app.actions.merge_person.isEnabled()
